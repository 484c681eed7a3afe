package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"fl/lib/fault"
)

// Failure is an error as a client gets it.
type Failure struct {
	Status  int             `json:"-"`
	Message string          `json:"error"`
	Hint    string          `json:"hint,omitempty"`
	Action  fault.Action    `json:"action,omitzero"`
	Code    fault.Code      `json:"code,omitempty"` // of a command
	Result  json.RawMessage `json:"result,omitempty"`
	Job     string          `json:"taskId,omitempty"`
}

func (f *Failure) Error() string { return f.Message }

// Refuse returns an error that is answered with that status.
func Refuse(status int, format string, args ...any) error {
	return &Failure{Status: status, Message: fmt.Sprintf(format, args...)}
}

// Describe returns the answer to an error. The caller may add to it.
func Describe(err error) *Failure {
	if known, ok := errors.AsType[*Failure](err); ok {
		return new(*known)
	}
	return &Failure{Status: statusOf(err), Message: err.Error(), Hint: fault.HintOf(err), Action: fault.ActionOf(err)}
}

func statusOf(err error) int {
	switch fault.CodeOf(err) {
	case fault.Usage:
		return http.StatusBadRequest
	case fault.Conflict, fault.CheckFailed, fault.Refused:
		return http.StatusConflict
	case fault.TimedOut:
		return http.StatusGatewayTimeout
	case fault.Cancelled:
		return http.StatusServiceUnavailable
	}
	if fault.HintOf(err) != "" { // the user can put it right
		return http.StatusUnprocessableEntity
	}
	return http.StatusInternalServerError
}
