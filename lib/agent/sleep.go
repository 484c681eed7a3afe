package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"fl/lib/config"
	"fl/lib/state"
)

// An idle agent may be ended, and started again later, only if its kind can tell that nothing is lost by that.

// sleeping is how a kind is put to sleep. A kind that leaves it empty never is.
type sleeping struct {
	isBoxEmpty  func(box InputBox) bool                 // the input box is shown, and is known to hold nothing
	permissions func(r Resting) string                  // see Kind.Permissions
	wakeup      func(k Kind, r Resting) (Wakeup, error) // see Kind.Wakeup

	switchesSilently bool // see Kind.SwitchesSilently
}

// Choices is what an agent has said of the choices that the user can change in its session.
type Choices struct {
	Model  string   `json:"model,omitempty"`
	Effort string   `json:"effort,omitempty"`
	Dirs   []string `json:"dirs,omitempty"` // that it may work in, besides its own
}

// Resting is what is known of an agent at its input box.
type Resting struct {
	Table        config.AgentSpec // as it was launched
	Args         []string
	Dir          string
	Box          InputBox
	Conversation state.Conversation
	Choices      *Choices // nil if it has told none
	ChoseModel   bool     // its model has changed since its launch
	Accounted    bool     // a Stop hook has listed its schedules since it could last have gained one
}

// Wakeup is the table and the arguments with which an agent comes back as it was.
type Wakeup struct {
	Table        config.AgentSpec
	Args         []string
	Conversation state.Conversation
	Permissions  string
}

// Reasons for which an agent stays awake.
var (
	ErrScheduled = errors.New("it has a schedule")

	errDraft              = errors.New("its input box is not empty")
	errUnknownPermissions = errors.New("fl cannot tell its permission mode")
)

func errHasFlag(flag string) error { return fmt.Errorf("it was started with %s", flag) }

// Sleeps reports whether agents of the kind can ever be put to sleep.
func (k Kind) Sleeps() bool { return k.profile.sleeping.wakeup != nil }

// SwitchesSilently reports whether a command can turn the agent to another conversation, with no hook until the next prompt.
func (k Kind) SwitchesSilently() bool { return k.profile.sleeping.switchesSilently }

// Permissions returns a name for what a resting agent may do unasked, or "" if that cannot be told.
func (k Kind) Permissions(r Resting) string { return k.profile.sleeping.permissions(r) }

// CheckBoxEmpty returns an error unless the agent is known to show its input box, with nothing in it.
func (k Kind) CheckBoxEmpty(box InputBox) error {
	if k.HasDraft(box) || !k.profile.sleeping.isBoxEmpty(box) {
		return errDraft
	}
	return nil
}

// Wakeup works out how a resting agent would be started again. An error says what would be lost, or cannot be known.
func (k Kind) Wakeup(r Resting) (Wakeup, error) {
	k.AgentSpec = r.Table
	if k.wrapped || programIndex(k.Command, k.profile.spec.Command[0]) < 0 {
		return Wakeup{}, errors.New("it runs inside a wrapper")
	}
	if mayHoldPrompt(r.Args) {
		return Wakeup{}, errors.New("its arguments may hold a prompt")
	}
	r.Conversation.Transcript = k.locate(r.Conversation)
	if r.Conversation.Transcript == "" {
		return Wakeup{}, errors.New("it has no saved conversation")
	}
	wakeup, err := k.profile.sleeping.wakeup(k, r)
	wakeup.Conversation = r.Conversation
	return wakeup, err
}

// mayHoldPrompt reports whether an argument is neither a flag nor the word after one, which is taken for its value.
func mayHoldPrompt(args []string) bool {
	followsFlag := false
	for _, arg := range args {
		isFlag := strings.HasPrefix(arg, "-")
		isOperand := !isFlag && !followsFlag
		if isOperand || arg == "--" {
			return true
		}
		followsFlag = isFlag && !strings.Contains(arg, "=")
	}
	return false
}

// firstGiven returns the first of the flags that the user has given a resting agent, or "".
func (k Kind) firstGiven(r Resting, flags ...string) string {
	for _, flag := range flags {
		if k.isGiven(Launch{Args: r.Args}, flag) {
			return flag
		}
	}
	return ""
}

// rewritten returns a wakeup in which rewrite has changed each list that holds the user's arguments.
func (k Kind) rewritten(r Resting, rewrite func(args []string) []string) Wakeup {
	table := r.Table
	firstArg := programIndex(table.Command, k.profile.spec.Command[0]) + 1
	table.Command = slices.Concat(table.Command[:firstArg], rewrite(table.Command[firstArg:]))
	table.Yolo = rewrite(table.Yolo)
	return Wakeup{Table: table, Args: rewrite(r.Args)}
}

// withoutOptions returns the arguments less those of the flags, which take a value.
func withoutOptions(args []string, flags ...string) []string {
	return withoutOptionsIf(args, func(string) bool { return true }, flags...)
}

// withoutOptionsIf is withoutOptions for only the values that pass a test.
func withoutOptionsIf(args []string, passes func(value string) bool, flags ...string) (rest []string) {
	for len(args) > 0 {
		value, length := optionAt(args, flags)
		if length == 0 || !passes(value) {
			length = max(length, 1)
			rest = append(rest, args[:length]...)
		}
		args = args[length:]
	}
	return rest
}

// optionAt returns the value of the flag that args starts with, and how many arguments that takes: none if it is not in flags.
func optionAt(args, flags []string) (value string, length int) {
	for _, flag := range flags {
		rest, found := strings.CutPrefix(args[0], flag)
		isShort := !strings.HasPrefix(flag, "--")
		switch {
		case !found:
		case rest == "" && len(args) > 1:
			return args[1], 2
		case isShort, strings.HasPrefix(rest, "="):
			return strings.TrimPrefix(rest, "="), 1
		}
	}
	return "", 0
}
