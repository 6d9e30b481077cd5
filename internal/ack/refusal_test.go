package ack

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

func TestErrorsAreClassedByExactCode(t *testing.T) {
	for _, tc := range []struct {
		status int
		code   string
		want   wire.Class
	}{
		{404, "ErrorClusterNotFound", wire.NotFound},
		{400, "ErrorNodePoolNotFound", wire.NotFound},
		{404, "ErrorClusterNodePoolNotFound", wire.NotFound},
		{404, "AddonNotFound", wire.NotFound},
		{404, "InvalidAccessKeyId.NotFound", wire.Denied},
		{404, "EntityNotExist.Role", wire.Denied},
		{404, "InvalidImageId.NotFound", wire.Invalid},
		{404, "ErrorClusterNotFoundYet", wire.Invalid},
		{404, "404", wire.Invalid},
		{404, "", wire.Transient},
		{500, "ErrorNodePoolNotFound", wire.Transient},
		{502, "ErrorClusterNotFound", wire.Transient},
		{403, "InvalidNodePoolStatus.Forbidden", wire.Busy},
		{400, "InvalidStatus.Forbidden", wire.Busy},
		{400, "DependencyViolation.Resource", wire.Busy},
		{400, "Throttling.User", wire.Throttled},
		{403, "Rejected.Throttling", wire.Throttled},
		{503, "Throttling", wire.Throttled},
		{500, "Throttling", wire.Transient},
		{429, "TooManyRequests", wire.Throttled},
		{429, "", wire.Transient},
		{400, "ErrManagedKuberneteRoleNotAttach", wire.Denied},
		{400, "MissingAuth.AliyunOOSLifecycleHook4CSRole", wire.Denied},
		{400, "SignatureDoesNotMatch", wire.Denied},
		{403, "SomethingNew", wire.Denied},
		{400, "403", wire.Denied},
		{400, "500", wire.Transient},
		{400, "400", wire.Invalid},
		{409, "ClusterNameAlreadyExist", wire.Invalid},
		{400, "SignatureNonceUsed", wire.Transient},
		{400, "ServiceUnavailable", wire.Transient},
		{408, "RequestTimeout", wire.Transient},
		{500, "InvalidParameter", wire.Transient},
	} {
		for _, format := range []string{`{"code":%q,"message":"why","requestId":"r-1"}`, `{"Code":%q,"Message":"why","RequestId":"r-1"}`} {
			got := refusal(wire.ActionCreatePool, &reply{status: tc.status, body: fmt.Appendf(nil, format, tc.code)}, nil)
			if got.Class != tc.want || got.RequestID != "r-1" || !strings.HasSuffix(got.Message, "why") {
				t.Errorf("%d %s: got %#v, want %s", tc.status, tc.code, got, tc.want)
			}
			if got.Class != wire.NotFound && (got.PoolGone() || got.ClusterGone()) {
				t.Errorf("%d %s passes for proof that something is gone", tc.status, tc.code)
			}
		}
	}
}

var errorBodies = map[string]string{
	`{"code":400,"message":"bad size"}`:                                                 "A: 400: bad size",
	`{"code":"EmptyCIDR","message":"one","data":[{"message":"one"},{"message":"two"}]}`: "A: EmptyCIDR: one; two",
	`{"code":"X","message":{"a":1},"data":"text"}`:                                      "A: X: HTTP 400 Bad Request",
	`{"code":"not a code","message":"a\n\tb\u0000\u202ec"}`:                             "A: a b c",
	`<html>nginx at 10:02</html>`:                                                       "A: HTTP 400 Bad Request",
	`{"code":"X","message":"cut`:                                                        "A: HTTP 400 Bad Request",

	`{"Code":"SignatureDoesNotMatch","Message":"Wrong signature. server StringToSign is [ACS3\n12ab]"}`:   "A: SignatureDoesNotMatch: Wrong signature.",
	`{"code":"X","message":"ESS said no, request id: 0f3a-77 for np1"}`:                                   "A: X: ESS said no for np1",
	`{"code":"X","message":"see 6F1D3C2A-1B2C-4D5E-8F90-ABCDEF123456 or q-12345","requestId":"q-12345"}`:  "A: X: see [redacted] or [redacted]",
	`{"code":"X","message":"at 2026-01-02T03:04:05.6+08:00 read tcp 10.0.0.1:53211->10.0.0.2:443: EOF"}`:  "A: X: at [time] read tcp 10.0.0.2:443: EOF",
	`{"code":"X","message":"stored {\"login_password\":\"a b\\\"c\",\"size\":1} LTAI5tAbCdEfGhIjKlMnOp"}`: `A: X: stored {"login_password":[redacted],"size":1} [redacted]`,
	`{"code":"X","message":"key -----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY----- ."}`: "A: X: key [redacted] .",
	`{"code":"X","message":"login_password: too short; grant AliyunCSManagedCsiProvisionerRole"}`:         "A: X: login_password: too short; grant AliyunCSManagedCsiProvisionerRole",
}

func TestErrorTextIsOneStableLine(t *testing.T) {
	for body, want := range errorBodies {
		got := refusal("A", &reply{status: http.StatusBadRequest, body: []byte(body)}, nil)
		if got.Action = "A"; got.Error() != want {
			t.Errorf("%s\n got %s\nwant %s", body, got, want)
		}
	}
}

func TestRetryAfterHintsAreReadAndBounded(t *testing.T) {
	for header, want := range map[[2]string]time.Duration{
		{"x-acs-retry-after", "1500"}:                                         1500 * time.Millisecond,
		{"x-acs-retry-after", "99999999999999999999999"}:                      time.Minute,
		{"x-acs-retry-after", "-5"}:                                           0,
		{"retry-after", "3"}:                                                  3 * time.Second,
		{"retry-after", "soon"}:                                               0,
		{"x-ratelimit-user", "Limit:1,Remain:0,TimeLeft:2000,Reset:1234"}:     2 * time.Second,
		{"x-ratelimit-user-api", "Limit:9,Remain:8,TimeLeft:2000,Reset:1234"}: 0,
	} {
		headers := http.Header{}
		headers.Set(header[0], header[1])
		if got := retryAfter(headers); got != want {
			t.Errorf("%v: got %v, want %v", header, got, want)
		}
	}
}

func FuzzErrorBody(f *testing.F) {
	for body := range errorBodies {
		f.Add(uint16(400), body, uint16(0))
	}
	f.Add(uint16(500), `{"code":"ErrorClusterNotFound"}`, uint16(3))
	f.Add(uint16(404), strings.Repeat("节", 4000), uint16(maxMessageBytes-4))
	f.Add(uint16(404), strings.Repeat("A", 9000), uint16(maxScrubBytes+4))
	f.Fuzz(func(t *testing.T, status uint16, text string, at uint16) {
		const secret = "zq7!Zx9_zq8!Zx0_zq9!Zx1"
		cut := min(int(at), len(text))
		quoting := must(json.Marshal(map[string]string{"code": "X", "message": text[:cut] + secret + text[cut:]}))
		for _, body := range []string{text, text[:cut] + secret + text[cut:], string(quoting)} {
			got := refusal("A", &reply{status: int(status), body: []byte(body)}, []string{secret})
			switch all := got.Error() + " " + got.RequestID; {
			case got.Message == "" || len(got.Message) > maxMessageBytes || !utf8.ValidString(all) || strings.ContainsAny(all, "\r\n\x00\x1b"):
				t.Errorf("unfit text %q", all)
			case strings.Contains(all, secret[:fragmentBytes]) || strings.Contains(all, secret[len(secret)-fragmentBytes:]):
				t.Errorf("secret in %q", all)
			case got.Class != wire.Transient && (!json.Valid([]byte(body)) || (status/100 != 4 && status != 503)):
				t.Errorf("a doubtful reply is %s", got.Class)
			case (got.PoolGone() || got.ClusterGone()) && got.Class != wire.NotFound:
				t.Errorf("%#v passes for proof that something is gone", got)
			}
		}
	})
}
