package ack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// maxRetryAfter bounds a hint, so that one wild header cannot shut an account out for long.
const maxRetryAfter = time.Minute

var classByCode = map[string]wire.Class{
	wire.CodeClusterNotFound:     wire.NotFound,
	wire.CodeNodePoolNotFound:    wire.NotFound,
	wire.CodeOldNodePoolNotFound: wire.NotFound,
	wire.CodeAddonNotFound:       wire.NotFound,

	"DependencyViolation.Resource":    wire.Busy,
	"InvalidClusterStatus.Forbidden":  wire.Busy,
	"InvalidNodePoolStatus.Forbidden": wire.Busy,
	"InvalidStatus.Forbidden":         wire.Busy,
	"InvalidStatus.Unsupported":       wire.Busy,

	"EntityNotExist.Role":                        wire.Denied,
	"ErrorNotEnabled":                            wire.Denied,
	"Forbidden.RAM":                              wire.Denied,
	"ForbiddenCheckControlPlaneLog":              wire.Denied,
	"ForbiddenUpdateKMSState":                    wire.Denied,
	"IncompleteSignature":                        wire.Denied,
	"InvalidAccessKeyId.Inactive":                wire.Denied,
	"InvalidAccessKeyId.NotFound":                wire.Denied,
	"InvalidSecurityToken.Expired":               wire.Denied,
	"InvalidSecurityToken.Malformed":             wire.Denied,
	"InvalidSecurityToken.MismatchWithAccessKey": wire.Denied,
	"InvalidTimeStamp.Expired":                   wire.Denied,
	"MissingSecurityToken":                       wire.Denied,
	"NoPermission":                               wire.Denied,
	"SignatureDoesNotMatch":                      wire.Denied,
	"StatusForbidden":                            wire.Denied,

	"InternalError":      wire.Transient,
	"ServiceUnavailable": wire.Transient,
	"UnknownError":       wire.Transient,
	// Something on the way sent the request twice, and the first copy may have taken effect.
	"SignatureNonceUsed": wire.Transient,
}

// problem is an error body in either casing, since keys match in any case.
type problem struct {
	Code    looseText `json:"code"`
	Message looseText `json:"message"`
}

// looseText reads a string or a number, and takes anything else for empty.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	var number json.Number
	if json.Unmarshal(data, (*string)(t)) != nil && json.Unmarshal(data, &number) == nil {
		*t = looseText(number)
	}
	return nil
}

// refusal reads a reply whose status is not 2xx.
func refusal(action string, reply *reply, secrets []string) *wire.Error {
	var body struct {
		problem
		RequestID      looseText `json:"requestId"`
		SnakeRequestID looseText `json:"request_id"`
		Data           []problem `json:"data"`
	}
	_ = json.Unmarshal(reply.body, &body) // what does not decode stays empty, and no code means Transient
	code := identifier(string(body.Code))
	requestID := cmp.Or(identifier(string(body.RequestID)), identifier(string(body.SnakeRequestID)), reply.requestID)

	// A failed validation lists every problem, with the first repeated at the top.
	messages := []string{string(body.Message)}
	for _, other := range body.Data[:min(len(body.Data), 20)] {
		if other.Message != "" && !slices.Contains(messages, string(other.Message)) {
			messages = append(messages, string(other.Message))
		}
	}
	message := strings.TrimPrefix(strings.Join(messages, "; "), "; ")

	failure := &wire.Error{
		Class: classify(action, reply.status, code, message), Code: code,
		RequestID: identifier(mask(requestID, secrets)), RetryAfter: retryAfter(reply.header),
	}
	switch class, known := classByCode[code]; {
	case !known:
		failure.Code = identifier(mask(code, secrets))
	case class == wire.NotFound && failure.Class != wire.NotFound:
		// Callers take the code alone as proof that something is gone, and a failing server proves nothing.
		failure.Code, message = "", code+": "+message
	}
	failure.Message = scrub(message, append(secrets, requestID))
	if failure.Message == "" {
		failure.Message = strings.TrimSpace(fmt.Sprintf("HTTP %d %s", reply.status, http.StatusText(reply.status)))
	}
	return failure
}

// classify gives any class but Transient only to a reply that shows that the call had no effect.
func classify(action string, status int, code, message string) wire.Class {
	throttling := strings.Contains(code, "Throttling") || strings.Contains(message, "QPS Limit Exceeded")
	if number, err := strconv.Atoi(code); err == nil && status/100 == 4 {
		status = number // some codes are only the status that a service behind ACK gave
	}
	class, known := classByCode[code]
	switch {
	case code != "" && throttling && status == http.StatusServiceUnavailable:
		return wire.Throttled
	case code == "" || status/100 != 4 || status == http.StatusRequestTimeout:
		return wire.Transient
	case known:
		return class
	case throttling || status == http.StatusTooManyRequests:
		return wire.Throttled
	case strings.HasSuffix(code, "RoleNotAttach") || strings.HasPrefix(code, "MissingAuth."),
		status == http.StatusUnauthorized || status == http.StatusForbidden:
		return wire.Denied
	case status == http.StatusConflict && action == "UpdateKMSEncryption":
		return wire.Busy // too soon after the last change; ACK documents the status but no code
	}
	return wire.Invalid
}

var (
	identifierPattern = regexp.MustCompile(`^[\w.:-]{1,128}$`)
	exhaustedPattern  = regexp.MustCompile(`\bRemain:0,.*\bTimeLeft:(\d+)`)
)

// identifier returns text if it can be a code or a request id, and else nothing.
func identifier(text string) string {
	if identifierPattern.MatchString(text) {
		return text
	}
	return ""
}

// retryAfter is the longest wait that the reply asks for. Alibaba's own headers count milliseconds.
func retryAfter(header http.Header) time.Duration {
	var longest time.Duration
	consider := func(text string, unit time.Duration) {
		count, _ := strconv.ParseInt(text, 10, 32) // saturates, or gives zero
		longest = max(longest, time.Duration(count)*unit)
	}
	consider(header.Get("X-Acs-Retry-After"), time.Millisecond)
	consider(header.Get("Retry-After"), time.Second)
	for _, name := range []string{"X-Ratelimit-User", "X-Ratelimit-User-Api"} {
		if match := exhaustedPattern.FindStringSubmatch(header.Get(name)); match != nil {
			consider(match[1], time.Millisecond)
		}
	}
	return min(longest, maxRetryAfter)
}
