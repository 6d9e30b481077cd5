package acksim

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // The older scheme is defined with it.
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	signatureAlgorithm = "ACS3-HMAC-SHA256"
	maxClockSkew       = 15 * time.Minute
)

var authorizationHeader = regexp.MustCompile(`^` + signatureAlgorithm + ` Credential=([^,]+),SignedHeaders=([^,]+),Signature=([0-9a-f]+)$`)

// authenticate verifies a request's signature and returns its key.
func (s *Sim) authenticate(r *request) (Key, error) {
	switch {
	case r.params != nil && r.call.Action == "AssumeRoleWithOIDC":
		// The call is unsigned: its token is the proof.
		return Key{Account: accountOfARN(r.params.Get("RoleArn"))}, nil
	case r.params.Has("Signature"):
		return s.verifyRPC(r.http.Method, r.params)
	}
	return s.verifyACS3(r.http, r.raw)
}

// verifyRPC checks the older HMAC-SHA1 scheme, which the SDK's credential providers use for STS.
func (s *Sim) verifyRPC(method string, params url.Values) (Key, error) {
	key, err := s.usableKey(params.Get("AccessKeyId"), params.Get("SecurityToken"), params.Get("Timestamp"))
	if err == nil && !hmac.Equal([]byte(signRPC(key.Secret, method, params)), []byte(params.Get("Signature"))) {
		err = errSignature
	}
	return key, err
}

func signRPC(secret, method string, params url.Values) string {
	params = maps.Clone(params)
	params.Del("Signature")
	mac := hmac.New(sha1.New, []byte(secret+"&"))
	mac.Write([]byte(method + "&%2F&" + url.QueryEscape(canonicalQuery(params))))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func (s *Sim) verifyACS3(r *http.Request, body []byte) (Key, error) {
	parts := authorizationHeader.FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil || r.Header.Get("x-acs-signature-nonce") == "" {
		return Key{}, gatewayError(http.StatusBadRequest, "IncompleteSignature", "the request needs a nonce and an %s signature", signatureAlgorithm)
	}
	key, err := s.usableKey(parts[1], r.Header.Get("x-acs-security-token"), r.Header.Get("x-acs-date"))
	if err != nil {
		return key, err
	}
	signed := strings.Split(parts[2], ";")
	headers := http.Header{"host": {r.Host}}
	for name, values := range r.Header {
		name = strings.ToLower(name)
		if slices.Contains(signed, name) || name == "content-type" || strings.HasPrefix(name, "x-acs-") {
			headers[name] = values
		}
	}
	bodyHash := sha256Hex(body)
	want := signACS3(key.Secret, r.Method, r.URL.EscapedPath(), r.URL.Query(), headers, bodyHash)
	if !hmac.Equal([]byte(want), []byte(parts[3])) || r.Header.Get("x-acs-content-sha256") != bodyHash {
		return key, errSignature
	}
	return key, nil
}

var errSignature = gatewayError(http.StatusBadRequest, "SignatureDoesNotMatch", "the signature differs from the one the server computed")

// usableKey makes the checks that both signature schemes share.
func (s *Sim) usableKey(id, token, date string) (Key, error) {
	key, known := s.keys[id]
	signedAt, dateErr := time.Parse("2006-01-02T15:04:05Z", date)
	switch {
	case !known:
		return key, gatewayError(http.StatusNotFound, "InvalidAccessKeyId.NotFound", "the access key is not known")
	case dateErr != nil || time.Since(signedAt).Abs() > maxClockSkew:
		return key, gatewayError(http.StatusBadRequest, "InvalidTimeStamp.Expired", "the request's date is missing or too far from the server's")
	case token != key.Token:
		return key, gatewayError(http.StatusBadRequest, "InvalidSecurityToken.MismatchWithAccessKey", "the security token does not belong to the access key")
	case !key.Expires.IsZero() && !s.now.Before(key.Expires):
		return key, gatewayError(http.StatusBadRequest, "InvalidSecurityToken.Expired", "the security token has expired")
	}
	return key, nil
}

// signACS3 computes a signature over headers whose names are in lower case.
func signACS3(secret, method, path string, query url.Values, headers http.Header, bodyHash string) string {
	names := slices.Sorted(maps.Keys(headers))
	var block strings.Builder
	for _, name := range names {
		var values []string
		for _, value := range headers[name] {
			values = append(values, strings.TrimSpace(value))
		}
		slices.Sort(values)
		block.WriteString(name + ":" + strings.Join(values, ",") + "\n")
	}
	canonical := strings.Join([]string{method, cmp.Or(path, "/"), canonicalQuery(query), block.String(), strings.Join(names, ";"), bodyHash}, "\n")
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(signatureAlgorithm + "\n" + sha256Hex([]byte(canonical))))
	return hex.EncodeToString(mac.Sum(nil))
}

// canonicalQuery sorts the pairs and escapes them as RFC 3986 does.
func canonicalQuery(query url.Values) string { return strings.ReplaceAll(query.Encode(), "+", "%20") }

func sha256Hex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
