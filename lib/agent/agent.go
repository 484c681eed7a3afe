// Package agent knows how each kind of agent is started, resumed, spoken to and read.
//
// All that is particular to a built-in kind is its profile, in the file of its name. No other file or package knows a
// kind by name. To add a kind, write its profile and list it in builtIn.
package agent

import (
	"io"
	"strings"
	"time"

	"fl/lib/config"
	"fl/lib/state"
)

// builtIn lists the built-in kinds. The first that is installed is the default.
var builtIn = []*profile{
	&claude,
	&codex,
	&cursor,
	&gemini,
	&opencode,
	&copilot,
	&pi,
	&qwen,
}

// The kinds that are not agents of their own.
const (
	Shell   = "shell"
	Program = "cmd" // what --cmd runs
)

// profile is what fl knows about a built-in kind. Only name, product and spec.Command are required.
// Write it with constants and named functions alone, so that it costs nothing at start-up.
type profile struct {
	name    string
	product string           // what its makers call it
	menuKey string           // chooses it in a menu of kinds
	spec    config.AgentSpec // the defaults for its table in the config file

	findProgram func() string // looks further for its program, if that is not on PATH by its usual name

	// launch builds the command line with Kind.commandLine, and may add variables and choose the conversation's id.
	// Without it, spec.Prompt and spec.Resume are filled in.
	launch         func(k Kind, l Launch) (Invocation, error)
	forks          bool     // launch can start a copy of Launch.Forked
	sessionMarkers []string // see SessionMarkers
	instructions   []string // see InstructionFiles

	// plan builds the run of a Planner, and may add variables and files. Without it, that is spec.Command and spec.Plan.
	plan func(k Kind, l Launch) (Invocation, error)

	// oneShot is plan for a request that needs no tools and no large model. See OneShot.
	oneShot func(k Kind, l Launch) (Invocation, error)

	// commandVariables is what it sets for its commands and a user may set too, as NAME=VALUE, or as NAME if the value
	// varies. They are undone only below one of its sessionMarkers: see UndoCommandVariables.
	commandVariables []string

	reports  bool                            // it tells its own state, so fl does not guess from its output
	readHook func(r io.Reader) (Hook, error) // translates the payload of one of its hooks
	byHand   byHand

	tellsRequests bool // see Kind.TellsRequests

	// readSignal returns what a title or an OSC 7501 means, given what it means from any program.
	readSignal    func(s Signal, usual Report) Report
	idlesTooEarly bool // see Kind.IdlesTooEarly

	view   func(screen []string) View   // for a kind whose signals or hooks leave gaps
	dialog func(screen []string) string // for a kind that needs no more of a view than its dialogs

	literal       func(text string) string // see Kind.Literal
	hasDraft      func(box InputBox) bool  // see Kind.HasDraft
	enterDelay    time.Duration            // see Kind.EnterDelay
	clearCommands []string                 // messages that end its conversation and begin another

	menuCommands []string // commands that it takes only from its menu of completions, which a final space closes
	hidesDialogs bool     // see Kind.HidesDialogs
	dropsResizes bool     // see Kind.DropsResizes

	homeVariable string // the variable that moves its folder of settings
	defaultHome  string // that folder otherwise, from ~
	homes        func(k Kind) []Home
	trusts       func(k Kind, repo string) bool // without it, the agent never asks about trust
	trustsByPath bool                           // see Kind.TrustsByPath

	transcripts transcriptFormat
	usageLimits usageLimits
	sleeping    sleeping
}

// Kind is one kind of agent: a built-in one, one that is like a built-in one, or one known only by its command line.
type Kind struct {
	Name string
	config.AgentSpec

	profile  profile // empty for an agent that fl knows only by its command line
	wrapped  bool    // it runs inside something else, and need not be installed out here
	keptHome *string // the value of its homeVariable that a task keeps; if nil, the caller's counts
	invalid  error   // what is wrong with its table in the config file
}

func findProfile(name string) (found profile, ok bool) {
	for _, p := range builtIn {
		if p.name == name {
			return *p, true
		}
	}
	return profile{}, false
}

// Named returns the built-in kind of that name, as it is without the config file. Of any other it knows only the name.
func Named(name string) Kind {
	p, _ := findProfile(name)
	return Kind{Name: name, AgentSpec: p.spec, profile: p}
}

// Of returns the kind of a task's agent as it was last started, whatever the config file says now.
// That is enough to read the agent, not to start it.
func Of(t *state.Task) Kind {
	k := Named(t.Agent)
	if t.AgentLike != "" {
		k = Named(t.AgentLike)
	}
	k.Name, k.Like, k.Home = t.Agent, t.AgentLike, t.AgentHome
	k.keptHome = t.AgentHomeValue
	k.wrapped = t.Wrap != ""
	return k
}

// Record writes into a task's record what Of needs.
func (k Kind) Record(t *state.Task) {
	t.Agent, t.AgentLike, t.AgentHome = k.Name, k.Like, k.Home
	k.RecordHomeValue(t)
}

// IsRecorded reports whether Record would change nothing.
func (k Kind) IsRecorded(t *state.Task) bool {
	sameHome := t.AgentHome == k.Home && sameValue(t.AgentHomeValue, k.homeToRecord())
	return t.Agent == k.Name && t.AgentLike == k.Like && sameHome
}

// Continues reports whether the arguments and the conversation of a task's last agent mean something to this kind.
func (k Kind) Continues(t *state.Task) bool {
	if k.Name != t.Agent {
		return false
	}
	was, now := Of(t).profile.name, k.profile.name
	return was == now || was == "" || now == ""
}

// ForCommand returns the kind that runs a shell command.
func ForCommand(command string) Kind {
	return Kind{Name: Program, AgentSpec: config.AgentSpec{Command: []string{"/bin/sh", "-c", command, "sh"}}}
}

// Reports reports whether the agent is known to tell its own state.
func (k Kind) Reports() bool { return k.profile.reports }

// MenuKey returns the key that chooses the kind in a menu, or "".
func (k Kind) MenuKey() string { return k.profile.menuKey }

// ThatFork names, for help, the agents that can copy a conversation.
func ThatFork() string {
	return products("and", func(p *profile) bool { return p.forks })
}

// products names the built-in kinds that pass a test, as in "A, B or C".
func products(conjunction string, passes func(p *profile) bool) string {
	var names []string
	for _, p := range builtIn {
		if passes(p) {
			names = append(names, p.product)
		}
	}
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " " + conjunction + " " + names[last]
}
