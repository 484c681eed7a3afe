// Package fault holds the errors that carry an exit code and a next step.
package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"
	"github.com/agnivade/levenshtein"
)

// Code is a published exit code.
type Code int

// The exit codes, as fl(1) lists them.
const (
	Failed      Code = 1
	Usage       Code = 2
	Conflict    Code = 3
	CheckFailed Code = 4
	Refused     Code = 5
	TimedOut    Code = 124
	Cancelled   Code = 130
)

// Error is a failure that the user can act on.
type Error struct {
	Code   Code
	Next   string // what to do about it, if anything
	Action Action // the same, if a view can do it
	err    error
}

// New formats an error as fmt.Errorf does.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, err: fmt.Errorf(format, args...)}
}

// Hint sets the next step. Its arguments are quoted for a shell, so that the hint can be pasted.
func (e *Error) Hint(format string, words ...string) *Error {
	args := make([]any, len(words))
	for i, word := range words {
		args[i] = shellescape.Quote(word)
	}
	e.Next = fmt.Sprintf(format, args...)
	return e
}

// HintAsIs sets a next step that is already written out, with its words quoted.
func (e *Error) HintAsIs(hint string) *Error {
	e.Next = hint
	return e
}

// Suggest replaces the hint with the known word nearest to a misspelt one, if any is near.
func (e *Error) Suggest(typed string, known []string) *Error {
	nearest := 1 + min(2, (len(typed)+1)/3)
	for _, word := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(word))
		if len(typed) > 2 && strings.HasPrefix(word, typed) {
			distance = min(distance, 1)
		}
		if distance < nearest {
			nearest = distance
			e.Next = fmt.Sprintf("did you mean %q?", word)
		}
	}
	return e
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

// CodeOf returns the exit code for err: 0 for nil, and the first one's for joined errors.
func CodeOf(err error) Code {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return CodeOf(joined.Unwrap()[0])
	}
	var known *Error
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return Cancelled
	case errors.As(err, &known):
		return known.Code
	case errors.Is(err, context.DeadlineExceeded):
		return TimedOut
	}
	return Failed
}

// HintOf returns the next step for err, or "".
func HintOf(err error) string {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Next
	}
	return ""
}

// List names the first few of many things in a message.
func List(items []string) string {
	const most = 10
	shown := slices.Clone(items[:min(len(items), most)])
	for i, item := range shown {
		if strings.ContainsFunc(item, unicode.IsControl) {
			shown[i] = strconv.Quote(item)
		}
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(items)-most)
	}
	return strings.Join(shown, ", ")
}
