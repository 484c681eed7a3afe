package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"fl/lib/fleet"
	"fl/lib/run"
	"fl/lib/task"
	"fl/lib/ui"
)

// app is what every command is given.
type app struct {
	stdin, stdout, stderr *os.File
	out                   ui.Style // of stdout
	*fleet.Fleet
	finishedUndos  []string          // the tasks whose undo was cut short, and has been finished before this command
	inBackground   bool              // so its messages go to the error log
	settings       map[string]string // those given as flags
	progress       progress
	streaming      bool
	messagesAsJSON bool
	namesIn        func() ([]byte, error) // stdin, which is read once
	terminal       func() run.Terminal    // describeTerminal, which runs once however many agents start
	unread         atomic.Bool            // the reader of stdout has gone
}

func newApp() *app {
	const mostNames = 16 << 20
	a := &app{
		stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, out: ui.StyleOf(os.Stdout), settings: map[string]string{},
		namesIn: sync.OnceValues(func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, mostNames)) }),
	}
	a.terminal = sync.OnceValue(a.describeTerminal)
	return a
}

// interactive reports whether the user can be asked things. Stdout may be captured all the same.
func (a *app) interactive() bool { return ui.IsTerminal(a.stdin) && ui.IsTerminal(a.stderr) }

// ask returns the line that the user types.
func (a *app) ask(ctx context.Context, question string) (string, error) {
	a.progress.stop()
	fmt.Fprint(a.stderr, ui.Text(question)+" ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n') // the end of input is an empty answer
		answers <- strings.TrimSpace(line)
	}()
	select {
	case answer := <-answers:
		return answer, nil
	case <-ctx.Done():
		fmt.Fprintln(a.stderr)
		return "", ctx.Err()
	}
}

func (a *app) confirm(ctx context.Context, question string) bool {
	answer, _ := a.ask(ctx, question+" [y/N]")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

func (a *app) print(lines ...string) error {
	if len(lines) == 0 {
		return nil
	}
	a.progress.clear()
	_, err := io.WriteString(a.stdout, strings.Join(lines, "\n")+"\n")
	return err
}

func (a *app) printJSON(v any) error {
	a.progress.clear()
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// text returns a prompt or message: the words, or for a lone dash standard input.
func (a *app) text(words []string) (string, error) {
	if len(words) != 1 || words[0] != "-" {
		return strings.Join(words, " "), nil
	}
	content, err := io.ReadAll(io.LimitReader(a.stdin, task.MaxPrompt+1))
	return string(content), err
}

// whileRead ends a stream when its reader has gone, as after head -1, instead of at a write that may never come.
func (a *app) whileRead(ctx context.Context) context.Context {
	a.streaming = true
	return a.untilUnread(ctx)
}

func (a *app) untilUnread(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		polled := []unix.PollFd{{Fd: int32(a.stdout.Fd())}} // errors and hang-ups are reported unasked
		for polled[0].Revents&(unix.POLLERR|unix.POLLHUP) == 0 {
			if _, err := unix.Poll(polled, -1); err != nil && !errors.Is(err, unix.EINTR) || polled[0].Revents&unix.POLLNVAL != 0 {
				<-ctx.Done()
				return
			}
		}
		a.unread.Store(true)
	}()
	return ctx
}
