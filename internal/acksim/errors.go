package acksim

import (
	"fmt"
	"net/http"
)

// An apiError is a refused call or the cause of a failed task. Codes that begin with "Simulated."
// stand for refusals whose real code is not known, so no client should match them.
type apiError struct {
	status  int
	code    string
	message string
	// gateway selects the capitalised keys of Alibaba's gateway over ACK's own.
	gateway bool
}

func (e *apiError) Error() string { return e.code + ": " + e.message }

func (e *apiError) body(requestID, host string) doc {
	if e.gateway {
		return doc{"Code": e.code, "Message": e.message, "RequestId": requestID, "HostId": host}
	}
	return doc{"code": e.code, "message": e.message, "requestId": requestID, "status": e.status}
}

func refuse(code, format string, args ...any) *apiError {
	return &apiError{status: http.StatusBadRequest, code: code, message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *apiError {
	return refuse("InvalidParameter", format, args...)
}

func gatewayError(status int, code, format string, args ...any) *apiError {
	return &apiError{status: status, code: code, message: fmt.Sprintf(format, args...), gateway: true}
}

func (s *Sim) notFound(code, kind, id string) *apiError {
	err := refuse(code, "%s %s not found", kind, id)
	if !s.opts.Switches.NotFoundIs400 {
		err.status = http.StatusNotFound
	}
	return err
}

// require refuses a document in which one of the paths is absent or empty.
func require(d doc, paths ...string) error {
	for _, path := range paths {
		value := get(d, path)
		if items, isList := value.([]any); value == nil || value == "" || isList && len(items) == 0 {
			return refuse("MissingParameter", "%s is required", path)
		}
	}
	return nil
}

// within refuses a number that is present and out of range.
func within(d doc, path string, low, high int) error {
	if n := num(d, path); has(d, path) && (n < low || n > high) {
		return invalid("%s is %d, want %d to %d", path, n, low, high)
	}
	return nil
}
