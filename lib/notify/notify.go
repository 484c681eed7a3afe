// Package notify tells the user that a task needs them: on the desktop, in their terminal, and through their own command.
package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/layout"
	"fl/lib/state"
	"fl/lib/text"
)

// Worthy reports whether a task that enters this state is worth a notification.
func Worthy(s state.State) bool { return s == state.Waiting || s == state.Done || s == state.Failed }

// Ways is which of the built-in notifications are on.
type Ways struct{ Desktop, Terminal bool }

// WaysOf reads the notify setting.
func WaysOf(c config.Config) (ways Ways, err error) {
	for way := range strings.FieldsFuncSeq(strings.ToLower(c.Get(config.Notify)), func(r rune) bool { return r == ',' || r == ' ' }) {
		switch way {
		case "desktop":
			ways.Desktop = true
		case "terminal":
			ways.Terminal = true
		case "both", "true", "on":
			ways = Ways{true, true}
		case "none", "false", "off":
		default:
			err = fault.New(fault.Failed, "setting notify has %q", way).Hint("set it to desktop, terminal, both or none")
		}
	}
	return ways, err
}

// Send delivers an event in every way that is set up. About stands in for a message, if the event has none.
func Send(ctx context.Context, store state.Store, c config.Config, event state.Event, about string) error {
	ways, err := WaysOf(c)
	title := "fl"
	if event.Name != "" {
		verb := map[state.State]string{
			state.Waiting: " needs an answer",
			state.Done:    " is done",
			state.Failed:  " failed",
			state.Paused:  " is paused by a usage limit",
		}[event.State]
		if event.Type == "verify" {
			verb = map[state.State]string{state.Done: " is verified", state.Failed: " is stuck"}[event.State]
		}
		title = fmt.Sprintf("%s%s (%s)", event.Name, verb, layout.RepoName(event.Repo))
	}
	title, body := text.Headline(title, text.MaxMessage), text.Headline(cmp.Or(event.ReplyLine, event.Message, about), text.MaxMessage)

	// The user's command may be slow, as a push over the network is, so the rest does not wait for it.
	commanded := make(chan error, 1)
	go func() { commanded <- runCommand(ctx, c.Get(config.NotifyCmd), event) }()
	shown := ways.Desktop && desktop(ctx, title, body) == nil
	if ways.Terminal {
		ring(store, title, body, shown)
	}
	return errors.Join(err, <-commanded)
}

// DesktopProgram returns the name of the program through which desktop notifications go.
func DesktopProgram() string {
	if runtime.GOOS == "darwin" {
		return "osascript"
	}
	return "notify-send"
}

func desktop(ctx context.Context, title, body string) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	// The body may be read as markup, after notify-send has read backslashes as escapes.
	args := []string{"--app-name=fl", "--", title, strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(body)}
	if runtime.GOOS == "darwin" { // as arguments, the texts are never read as AppleScript
		args = []string{"-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", "--", title, body}
	}
	return exec.CommandContext(ctx, DesktopProgram(), args...).Run()
}

func runCommand(ctx context.Context, command string, event state.Event) error {
	const limit = 30 * time.Second
	if command == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	line, _ := json.Marshal(event) // it has only plain fields
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	cmd.Stdin, cmd.WaitDelay = bytes.NewReader(append(line, '\n')), time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if out, err := cmd.CombinedOutput(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("notify-cmd: %w: %s", err, text.Headline(string(out), text.MaxMessage))
	}
	return nil
}
