package ack

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	cs "github.com/alibabacloud-go/cs-20151215/v4/client"
	openapi "github.com/alibabacloud-go/darabonba-openapi/v2/client"
	openapiutil "github.com/alibabacloud-go/darabonba-openapi/v2/utils"
	"github.com/alibabacloud-go/tea/dara"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

const maxReplyBytes = 16 << 20

var errReplyTooLarge = fmt.Errorf("the reply is larger than %d MiB", maxReplyBytes>>20)

// form is a request body that is sent URL-encoded, as STS wants it.
type form map[string]any

// exchange is one request and its reply.
//
// The SDK builds the request, but with DEBUG=dara it prints every header that it handles. So it is told that
// the call is anonymous, and the hook adds the credentials with the SDK's signer and keeps the reply.
type exchange struct {
	// check, if set, runs just before the request is sent. With a checkFailure it is not.
	check        func() error
	checkFailure error

	request   wire.Request
	transport http.RoundTripper
	keys      keys

	service service
	path    string
	query   map[string]*string
	json    []byte

	signature, nonce string
	reply            reply
	duration, waited time.Duration
}

type reply struct {
	status    int
	header    http.Header
	body      []byte
	requestID string
}

// prepare encodes the request, or says why it must not be sent.
func (ex *exchange) prepare() (err error) {
	var listed bool
	if ex.service, listed = actions[ex.request.Action]; !listed {
		return errors.New("not among the actions that Poolkeeper calls")
	}
	if ex.path, err = escapePath(ex.request.Action, ex.request.Path); err != nil {
		return err
	}
	ex.query = make(map[string]*string, len(ex.request.Query))
	for key, values := range ex.request.Query {
		if len(values) != 1 {
			return fmt.Errorf("the query needs exactly one value for %s", key)
		}
		ex.query[key] = &values[0]
	}
	if _, isForm := ex.request.Body.(form); !isForm && ex.request.Body != nil {
		if ex.json, err = json.Marshal(ex.request.Body); err != nil {
			return errors.New("the request cannot be encoded as JSON")
		}
	}
	return nil
}

type exchangeKey struct{}

func (ex *exchange) send(ctx context.Context, host *cs.Client, timeout time.Duration) error {
	defer func(start time.Time) { ex.duration = time.Since(start) }(time.Now())
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, exchangeKey{}, ex), timeout)
	defer cancel()

	// ECS and STS are RPC-style, which under ACS3 is the same request with / for a path.
	params := &openapi.Params{
		Action: &ex.request.Action, Method: &ex.request.Method, Pathname: &ex.path, Version: &ex.service.version,
		AuthType: new("Anonymous"), Style: new("ROA"), ReqBodyType: new("json"), BodyType: new("none"),
	}
	request := &openapi.OpenApiRequest{Query: ex.query}
	if values, isForm := ex.request.Body.(form); isForm {
		params.ReqBodyType, request.Body = new("formData"), map[string]any(values)
	} else if ex.json != nil {
		request.Body = string(ex.json)
	}
	_, err := host.CallApiWithCtx(ctx, params, request, &dara.RuntimeOptions{})
	if err != nil && ctx.Err() != nil {
		return ctx.Err() // the SDK hides it in a type of its own
	}
	return err
}

// sdkHook stands in for the SDK's HTTP client. A bare round trip follows no redirect.
type sdkHook struct{}

func (sdkHook) Call(request *http.Request, _ *http.Transport) (*http.Response, error) {
	ex := request.Context().Value(exchangeKey{}).(*exchange)
	ex.sign(request)
	response, err := ex.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	ex.reply = reply{status: response.StatusCode, header: response.Header, requestID: identifier(response.Header.Get("X-Acs-Request-Id"))}
	if response.ContentLength > maxReplyBytes {
		return nil, errReplyTooLarge
	}
	body := bytes.NewBuffer(make([]byte, 0, max(response.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(response.Body, maxReplyBytes+1)); err != nil {
		return nil, err
	}
	if body.Len() > maxReplyBytes {
		return nil, errReplyTooLarge
	}
	ex.reply.body = body.Bytes()
	return &http.Response{StatusCode: http.StatusNoContent, Body: http.NoBody}, nil
}

func (ex *exchange) sign(request *http.Request) {
	headers := make(map[string]*string, len(request.Header)+2)
	for name, values := range request.Header {
		headers[strings.ToLower(name)] = &values[0]
	}
	if ex.keys.token != "" {
		headers["x-acs-accesskey-id"], headers["x-acs-security-token"] = &ex.keys.id, &ex.keys.token
	}
	if ex.keys.id != "" {
		signed := &dara.Request{Method: &request.Method, Pathname: &ex.path, Query: ex.query, Headers: headers}
		authorization := openapiutil.GetAuthorization(signed, new("ACS3-HMAC-SHA256"), headers["x-acs-content-sha256"], &ex.keys.id, &ex.keys.secret)
		headers["authorization"] = authorization
		_, ex.signature, _ = strings.Cut(*authorization, ",Signature=")
	}
	ex.nonce = dara.StringValue(headers["x-acs-signature-nonce"])
	// The SDK's lower-case names would be invisible to Header.Get in a wrapping transport.
	clear(request.Header)
	for name, value := range headers {
		request.Header.Set(name, *value)
	}
}

// describeFault words a network error afresh: its own text has ephemeral ports, and may quote the reply.
func describeFault(err error, host string) string {
	_, dns := errors.AsType[*net.DNSError](err)
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	network, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, errReplyTooLarge):
		return errReplyTooLarge.Error()
	case errors.Is(err, context.Canceled):
		return "the call was cancelled"
	case operation != nil && operation.Op == "proxyconnect":
		return "cannot connect to the proxy for " + host
	case dns:
		return "cannot resolve " + host
	case certificate:
		return "cannot verify the certificate of " + host
	case notTLS:
		return host + " does not speak HTTPS"
	case network != nil && network.Timeout():
		return "no reply from " + host + " in time"
	case errors.Is(err, syscall.ECONNREFUSED):
		return host + " refused the connection"
	}
	return "the connection to " + host + " failed"
}
