// Package compose has the user write a prompt or a message in their editor.
package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/state"
)

// Draft is a text that the user has written. Its file stays until Finish hears that the text has been used.
type Draft struct {
	Text string
	Path string
}

// editor is a command line, and the variable that overrides it wherever it came from.
type editor struct{ command, variable string }

// Edit opens initial in VISUAL, else EDITOR, else vi, on the terminal. An empty text is an error with the code
// fault.Cancelled. No line is a comment, since a prompt may be Markdown. The caller must call Finish.
func Edit(store state.Store, initial string) (Draft, error) {
	command := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	return edit(store, editor{command: command, variable: "VISUAL"}, "*.md", initial)
}

// EditMessage is Edit for a commit message, in the editor that git would choose in dir.
func EditMessage(ctx context.Context, store state.Store, dir, initial string) (Draft, error) {
	g := git.In(dir)
	terminal, err := os.Open("/dev/tty")
	if err == nil {
		defer terminal.Close()
	} else {
		g = g.Env("TERM=dumb") // git then names no default editor, which would wait for keys
	}
	command, err := g.Output(ctx, "var", "GIT_EDITOR")
	if err != nil {
		return Draft{}, fault.New(fault.Usage, "there is no terminal for an editor").Hint("leave out --edit, or set GIT_EDITOR")
	}
	return edit(store, editor{command: command, variable: "GIT_EDITOR"}, "*.txt", initial+"\n")
}

func edit(store state.Store, e editor, pattern, initial string) (Draft, error) {
	path, err := newFile(store, pattern, initial)
	if err != nil {
		return Draft{}, fmt.Errorf("make a file for the editor: %w", err)
	}
	editorErr := e.run(path)
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return Draft{}, fmt.Errorf("read what the editor saved: %w", err)
	}
	draft := Draft{Text: strings.TrimRight(string(content), " \t\r\n"), Path: path}
	isUnchanged := string(content) == initial
	switch {
	case editorErr != nil && (isUnchanged || draft.Text == ""):
		draft.discard()
		return Draft{}, editorErr
	case editorErr != nil:
		return Draft{}, draft.Finish(editorErr)
	case draft.Text == "":
		draft.discard()
		return Draft{}, fault.New(fault.Cancelled, "the text is empty, so nothing was done")
	}
	return draft, nil
}

// Finish takes the outcome of using the text. After a success it deletes the file. To a failure it adds where the text is kept.
func (d Draft) Finish(outcome error) error {
	if outcome == nil {
		d.discard()
		return nil
	}
	return errors.Join(outcome, fmt.Errorf("your text is kept in %s", d.Path))
}

func (d Draft) discard() { _ = os.Remove(d.Path) } // a file that stays does no harm

func newFile(store state.Store, pattern, content string) (string, error) {
	dir := filepath.Join(store.Dir, "unsent")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(content)
	return file.Name(), errors.Join(err, file.Close())
}

// run gives the editor the terminal itself, since stdout may be captured and stdin may hold names.
func (e editor) run(path string) error {
	command := cmp.Or(e.command, "vi")
	cmd := exec.Command("/bin/sh", "-c", command+` "$1"`, "sh", path)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil && e.command == "" {
		return fault.New(fault.Usage, "there is no terminal for an editor").Hint("give the text as an argument, or - to read stdin")
	}
	if err == nil {
		defer terminal.Close()
		cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	}
	keys := make(chan os.Signal, 1) // Ctrl+C and Ctrl+\ are the editor's
	signal.Notify(keys, syscall.SIGINT, syscall.SIGQUIT)
	defer signal.Stop(keys)
	err = cmd.Run()
	if err == nil {
		return nil
	}
	const notExecutable, notFound = 126, 127 // the shell's codes; any other is the editor's, as after vim's :cq
	if code := cmd.ProcessState.ExitCode(); code == notExecutable || code == notFound {
		return fault.New(fault.Failed, "the editor, %s, is missing or cannot be run", command).
			Hint("set %s to a command that waits until the file is closed", e.variable)
	}
	return fault.New(fault.Failed, "the editor, %s, failed: %w", command, err)
}
