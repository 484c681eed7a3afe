// Command fl runs a fleet of coding agents, each in its own git worktree.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"os/user"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"fl/lib/agent"
	"fl/lib/diag"
	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/message"
	"fl/lib/text"
	"fl/lib/ui/dashboard"
)

func main() { os.Exit(runMain(os.Args[1:])) }

func runMain(args []string) int {
	if len(args) > 0 && args[0] == agent.HookCommand {
		passHookOn(strings.Join(args[1:], ""))
		return 0
	}
	if len(args) == 2 && args[0] == dashboard.ClientCommand { // each key in the dashboard comes this way
		return int(fault.CodeOf(dashboard.Client(args[1])))
	}
	completeEnvironment()
	if wanted := os.Getenv(env.Debug); wanted != "" && wanted != "0" {
		diag.TraceTo(os.Stderr)
	}
	a := newApp()
	if os.Getenv(env.Messages) != "" {
		a.messagesAsJSON = true
		_ = os.Unsetenv(env.Messages) // it is not for the programs that this command starts
	}
	if len(args) > 0 && args[0] == message.Option {
		a.messagesAsJSON, args = true, args[1:]
	}
	err := a.dispatch(context.Background(), args)
	if errors.Is(err, syscall.EPIPE) || a.streaming && a.unread.Load() {
		return 0
	}
	a.complain(err)
	return int(fault.CodeOf(err))
}

func untilInterrupted(ctx context.Context) context.Context {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C is not caught
	return ctx
}

// completeEnvironment supplies what cron and services may leave out, for fl and for the git that it runs.
func completeEnvironment() {
	if os.Getenv("HOME") == "" {
		if account, err := user.LookupId(strconv.Itoa(os.Getuid())); err == nil {
			_ = os.Setenv("HOME", account.HomeDir)
		}
	}
	if path := os.Getenv("PATH"); path == "" || path == "/usr/bin:/bin" {
		_ = os.Setenv("PATH", "/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin")
	}
}

// reported is an error that the user has already been told of.
type reported struct{ error }

func (r reported) Unwrap() error { return r.error }

// complain is the one voice of errors and hints.
func (a *app) complain(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			a.complain(err)
		}
		return
	}
	if err == nil || errors.As(err, &reported{}) {
		return
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("cancelled")
	}
	a.tell(message.Message{Note: err.Error(), Failed: true})
	if hint := fault.HintOf(err); hint != "" {
		a.tell(message.Message{Hint: hint, Action: fault.ActionOf(err)})
	}
}

// note tells the user something that is not a result.
func (a *app) note(format string, args ...any) {
	a.tell(message.Message{Note: fmt.Sprintf(format, args...)})
}

// tell writes a message to stderr, for a user or for the program that has run this one.
func (a *app) tell(m message.Message) {
	a.progress.clear()
	m.Note, m.Hint, m.Undo = text.Printable(m.Note), text.Printable(m.Hint), text.Printable(m.Undo)
	switch {
	case a.inBackground:
		diag.Errorf("%s", m.Text())
	case a.messagesAsJSON:
		_ = json.NewEncoder(a.stderr).Encode(m) // there is nobody else to tell
	case m.Text() != "":
		fmt.Fprintln(a.stderr, "fl: "+m.Text())
	}
}

// addProcessorsForGit raises GOMAXPROCS, since commands run several gits at once. A goroutine that waits for a process
// keeps its processor for up to 10 ms, during which the goroutines that feed that process would have none.
func addProcessorsForGit() {
	runtime.GOMAXPROCS(2*runtime.GOMAXPROCS(0) + 1)
}
