package fault

import "errors"

// Verb is something that a view with buttons can do to a task. fl-http(7) publishes these.
type Verb string

// The verbs.
const (
	ShowDiff     Verb = "diff"
	ShowTerminal Verb = "terminal"
	Resume       Verb = "resume"
	StartNow     Verb = "start-now"
	Stop         Verb = "stop"
	Remove       Verb = "remove"
)

// Action is the step that a hint advises, for a view that offers a button in place of a command line.
type Action struct {
	Verb Verb   `json:"verb"`
	Task string `json:"task"` // its id
}

// Offer says which action the hint advises.
func (e *Error) Offer(verb Verb, taskID string) *Error {
	e.Action = Action{Verb: verb, Task: taskID}
	return e
}

// ActionOf returns the action that err's hint advises, or the zero Action.
func ActionOf(err error) Action {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Action
	}
	return Action{}
}
