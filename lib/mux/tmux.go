package mux

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// tmux is a server, by its socket. A handle is the id of a pane, which no name can be mistaken for.
type tmux struct{ socket string }

func (t tmux) ID() string         { return "tmux " + t.socket }
func (t tmux) IsOwn() bool        { return filepath.Base(t.socket) == Own }
func (t tmux) FitsHidden() bool   { return true }
func (t tmux) Self(string) string { return os.Getenv("TMUX_PANE") }

// script joins commands. tmux ends one at any argument with a final semicolon, so those are escaped.
func script(commands ...[]string) (args []string) {
	for _, command := range commands {
		for _, arg := range command {
			if rest, ends := strings.CutSuffix(arg, ";"); ends {
				arg = rest + `\;`
			}
			args = append(args, arg)
		}
		args = append(args, ";")
	}
	return args[:len(args)-1]
}

// literal keeps text from being read as a tmux format, which can run commands.
func literal(text string) string { return strings.ReplaceAll(text, "#", "##") }

func (t tmux) args(commands ...[]string) []string {
	return append([]string{"-S", t.socket}, script(commands...)...)
}

func (t tmux) run(ctx context.Context, commands ...[]string) (string, error) {
	return run(ctx, "tmux", t.args(commands...)...)
}

func (t tmux) tell(ctx context.Context, format string) string {
	answer, _ := t.run(ctx, []string{"display-message", "-p", "-t", t.Self(""), format}) // no answer is not a yes
	return answer
}

func (t tmux) Alone(ctx context.Context) bool { return t.tell(ctx, "#{window_panes}") == "1" }

func (tab Tab) tmuxWindow() []string {
	return slices.Concat([]string{"-n", literal(tab.Name), "-c", literal(tab.Dir), "--"}, tab.Program)
}

// tmuxFurnishing returns the commands that finish a new window. With no target they apply to the current one.
func (tab Tab) tmuxFurnishing(target ...string) [][]string {
	commands := [][]string{slices.Concat([]string{"set-option", "-w"}, target, []string{"remain-on-exit", "off"})}
	if tab.Sidebar != nil {
		commands = append(commands, slices.Concat([]string{"split-window", "-d", "-hbf", "-l", strconv.Itoa(Wide), "-c", "/"}, target, []string{"--"}, tab.Sidebar))
	}
	return commands
}

func (t tmux) Open(ctx context.Context, tab Tab, focus bool) (Move, error) {
	pane, err := t.run(ctx, append([]string{"new-window", "-d", "-P", "-F", "#{pane_id}"}, tab.tmuxWindow()...))
	if err != nil {
		return Move{}, err
	}
	_, err = t.run(ctx, tab.tmuxFurnishing("-t", pane)...)
	if err != nil || !focus {
		return Move{To: pane}, err
	}
	return t.Focus(ctx, Target{Handle: pane})
}

func (t tmux) Focus(ctx context.Context, to Target) (Move, error) {
	pane := to.Handle
	move := Move{To: pane}
	// Given a session, and not this process's pane, display-message tells of the window that is showing.
	out, err := t.run(ctx, []string{"display-message", "-p", "-t", ":", "#{pane_id} #{session_id}"},
		[]string{"select-window", "-t", pane}, []string{"select-pane", "-t", pane}, []string{"display-message", "-p", "-t", pane, "#{session_id}"})
	fields := strings.Fields(out)
	if err != nil || len(fields) < 3 {
		return move, err
	}
	if fields[1] != fields[2] {
		_, err = t.run(ctx, []string{"switch-client", "-t", pane})
	}
	if fields[0] != pane {
		move.From = fields[0]
	}
	return move, err
}

func (t tmux) Float(_ context.Context, dir string, program []string) error {
	cmd := exec.Command("tmux", t.args(append([]string{"display-popup", "-E", "-w", "90%", "-h", "90%", "-d", literal(dir), "--"}, program...))...)
	err := cmd.Start()
	if err == nil {
		go func() { _ = cmd.Wait() }() // it lasts as long as the popup
	}
	return err
}

func (t tmux) FitSidebar(ctx context.Context, width int) error {
	_, err := t.run(ctx, []string{"resize-pane", "-t", t.Self(""), "-x", strconv.Itoa(width)})
	return err
}

func (t tmux) LeaveSidebar(ctx context.Context) error {
	_, err := t.run(ctx, []string{"select-pane", "-t", t.Self(""), "-R"})
	return err
}

func (t tmux) Examine(ctx context.Context) (problem, fix string) {
	focusEvents, err := t.run(ctx, []string{"show-options", "-sv", "focus-events"})
	if err != nil {
		return err.Error(), "restart tmux, or set mux to none"
	} else if focusEvents != "on" {
		return "tmux does not say which tab you look at, so a task stays done until you type in it", "in tmux.conf: set -s focus-events on"
	}
	return "", ""
}

// TmuxUp returns the command line that joins fl's own session, after starting it with first if it is not running.
// It has a server of its own, which reads the user's config and then fl's few settings.
func TmuxUp(ctx context.Context, first func() (Tab, error), newTab []string, keys []string) ([]string, error) {
	join := []string{"tmux", "-u", "-L", Own}
	if _, err := run(ctx, "tmux", "-L", Own, "has-session", "-t", "="+Own); err == nil {
		return append(join, "attach-session", "-t", "="+Own), nil
	}
	tab, err := first()
	commands := [][]string{
		append([]string{"new-session", "-s", Own}, tab.tmuxWindow()...),
		{"set-option", "-s", "focus-events", "on"}, {"set-option", "-s", "extended-keys", "on"}, {"set-option", "-s", "escape-time", "10"},
		{"set-option", "-g", "mouse", "on"}, {"set-option", "-g", "default-command", "exec " + shellescape.QuoteCommand(newTab)},
	}
	for _, key := range keys {
		commands = append(commands, []string{"unbind-key", "-q", "-n", "M-" + key})
	}
	return append(join, script(append(commands, tab.tmuxFurnishing()...)...)...), err
}
