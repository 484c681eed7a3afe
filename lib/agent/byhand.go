package agent

import (
	"path/filepath"
	"slices"

	"fl/lib/config"
	"fl/lib/state"
)

// byHand is how fl follows an agent that the user has started themselves, through its global hooks.
type byHand struct {
	hookFile      string                                 // where in its home those hooks are kept
	events        func() []string                        // the hooks to install there
	sharesProcess bool                                   // see Kind.SharesProcess
	stateOnFile   func(home string, pid int) state.State // see Kind.StateOnFile
	server        sharedServer
	unattended    func() bool // see Unattended
}

// WithGlobalHooks returns the kinds in whose settings fl can install its hooks.
func WithGlobalHooks(c config.Config) []Kind {
	return slices.DeleteFunc(accounts(c), func(k Kind) bool { return k.profile.byHand.hookFile == "" })
}

// HookFile returns where a kind of WithGlobalHooks keeps the user's global hooks.
func (k Kind) HookFile() string { return filepath.Join(k.homeDir(), k.profile.byHand.hookFile) }

// GlobalEvents returns the events that tell of an agent started by hand, for a kind of WithGlobalHooks.
func (k Kind) GlobalEvents() []string { return k.profile.byHand.events() }

// SharesProcess reports whether the hooks of an agent started by hand may come from a server that others use too.
// Otherwise a process is one agent, through any change of conversation.
func (k Kind) SharesProcess() bool { return k.profile.byHand.sharesProcess }

// StateOnFile returns the state that a process of the agent keeps on file, or "".
func (k Kind) StateOnFile(pid int) state.State {
	if k.profile.byHand.stateOnFile == nil {
		return ""
	}
	return k.profile.byHand.stateOnFile(k.homeDir(), pid)
}

// Unattended reports whether this process runs below an agent that a script drives, which is nobody's to answer.
func Unattended() bool {
	return slices.ContainsFunc(builtIn, func(p *profile) bool {
		return p.byHand.unattended != nil && p.byHand.unattended()
	})
}
