// Package shells runs the terminals that are open in tasks beside their agents.
package shells

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/env"
	"fl/lib/fsutil"
	"fl/lib/hold"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/task"
)

// Shells is a set of terminals, each under a holder. It has a store of its own, so that its terminals are no part
// of the fleet's listings and counts.
type Shells struct{ state.Store }

// Of returns the shells that are open in tasks. The key of each starts with its task's id.
func Of(store state.Store) Shells {
	return Shells{Store: state.Store{Dir: filepath.Join(store.Dir, "shells")}}
}

// Shell is a terminal to be started, or one that is running.
type Shell struct {
	Key     string    `json:"key"`
	Label   string    `json:"label"`
	Created time.Time `json:"created"`

	Dir     string    `json:"-"`
	Command []string  `json:"-"` // in place of the user's shell
	Env     []string  `json:"-"`
	Size    hold.Size `json:"-"`
}

// recordFile is the file in a shell's folder that holds its Shell.
const recordFile = "shell.json"

// Client returns the client of a shell's holder.
func (s Shells) Client(key string) hold.Client { return hold.Client{Store: s.Store, ID: key} }

// Start runs a shell, unless one with that key is running.
func (s Shells) Start(shell Shell) (hold.Client, error) {
	client := s.Client(shell.Key)
	if s.isRunning(shell.Key) {
		return client, nil
	}
	if shell.Command == nil {
		kind, err := agent.Choose(config.Config{}, agent.Shell)
		if err != nil {
			return hold.Client{}, err
		}
		shell.Command = kind.Command
	}
	shell.Created = time.Now()
	if err := fsutil.WriteJSON(s.TaskFile(shell.Key, recordFile), shell); err != nil {
		return hold.Client{}, fmt.Errorf("record the shell: %w", err)
	}
	spec := hold.Spec{
		Store:      s.Store,
		Task:       state.Task{ID: shell.Key, Name: cmp.Or(shell.Label, shell.Key), Path: shell.Dir, Agent: agent.Shell},
		Plan:       agent.Invocation{Argv: shell.Command},
		Env:        append(shell.Env, "PWD="+shell.Dir),
		Size:       shell.Size,
		Unfollowed: true,
	}
	return client, hold.Start(spec, task.Environment())
}

// Running returns the shells that are running, oldest first.
func (s Shells) Running() []Shell {
	var running []Shell
	for _, key := range s.keys() {
		var shell Shell
		if s.isRunning(key) && fsutil.ReadJSON(s.TaskFile(key, recordFile), &shell) {
			running = append(running, shell)
		}
	}
	slices.SortFunc(running, func(a, b Shell) int { return a.Created.Compare(b.Created) })
	return running
}

// End ends and forgets the shells whose keys have a prefix, and reports whether any was running.
func (s Shells) End(prefix string) (ended bool) {
	for _, key := range s.keys() {
		if !strings.HasPrefix(key, prefix) {
			continue
		}
		if s.endOne(key) {
			ended = true
		}
	}
	return ended
}

func (s Shells) endOne(key string) (wasRunning bool) {
	const grace = 4 * time.Second // a holder kills its program after three

	if key == os.Getenv(env.Shell) { // this very terminal is about to close
		signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	}
	holder := proc.Identify(s.Holder(key))
	holder.Terminate()
	proc.Await(context.Background(), grace, func() bool { return !holder.Alive() })
	_ = os.RemoveAll(s.TaskFile(key, "")) // without a holder, what is left is never listed
	s.Unmark(key, "")
	return holder.PID != 0
}

// keys returns the keys of all shells on record, running or not.
func (s Shells) keys() []string {
	keys, _ := fsutil.List(s.TaskFile("", "")) // shells that cannot be listed cannot be reached either
	return keys
}

func (s Shells) isRunning(key string) bool { return s.Holder(key) != 0 }

// Open starts a shell, or a command, in a task's directory, and returns its key.
func Open(store state.Store, t *state.Task, label string, command []string) (string, error) {
	key := t.ID + "-" + state.NewID()
	_, err := Of(store).Start(Shell{
		Key:     key,
		Label:   label,
		Dir:     t.Path,
		Command: command,
		Env:     append(task.HeldEnvironment(store, t), env.Shell+"="+key),
	})
	return key, err
}

// Editor returns the command line that opens a directory in the user's editor.
func Editor(c config.Config, dir string) []string {
	editor := cmp.Or(c.Get(config.Editor), os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	return []string{"/bin/sh", "-c", `cd "$1" && ` + editor + ` "$1"`, "sh", dir}
}
