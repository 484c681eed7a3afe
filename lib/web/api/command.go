package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/message"
	"fl/lib/mux"
	"fl/lib/proc"
	"fl/lib/task"
)

// Outcome is what a command left. The caller must close it.
type Outcome struct {
	Stdout   *os.File // at its start
	Code     fault.Code
	Notes    []string
	Snapshot string // the id of the work that its output shows
	Err      error  // nil if the command succeeded
}

// Close drops the command's output.
func (o *Outcome) Close() { _ = o.Stdout.Close() }

// Run runs one of fl's commands as a process of its own, and interrupts it if ctx ends.
// The error is for a command that could not be run; one that ran and failed has Outcome.Err.
func Run(ctx context.Context, f *fleet.Fleet, dir, stdin string, args ...string) (*Outcome, error) {
	stderr, err := unnamedFile()
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	stdout, err := unnamedFile()
	if err != nil {
		return nil, err
	}
	o := &Outcome{Stdout: stdout, Notes: []string{}}
	cmd := f.Subcommand(proc.Without(task.Environment(), mux.Variables...), append([]string{message.Option}, args...)...)
	cmd.Dir = cmp.Or(dir, "/")
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	if err := cmd.Start(); err != nil {
		o.Close()
		return nil, fault.New(fault.Usage, "cannot run %s: %w", args[0], err)
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(os.Interrupt) })()
	exit := cmd.Wait()
	o.Code = fault.Code(cmd.ProcessState.ExitCode())
	if err := o.read(stderr, exit); err != nil {
		o.Close()
		return nil, fmt.Errorf("read the output of %s: %w", args[0], err)
	}
	return o, nil
}

// unnamedFile returns a file for a command's output. A pipe would break when the server stops.
func unnamedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "fl-serve")
	if err != nil {
		return nil, fmt.Errorf("make a file for a command's output: %w", err)
	}
	_ = os.Remove(file.Name())
	return file, nil
}

// read takes in the messages of a command that has ended, and rewinds its output.
func (o *Outcome) read(stderr *os.File, exit error) error {
	said, err := io.ReadAll(io.NewSectionReader(stderr, 0, MaxBody))
	if err != nil {
		return err
	}
	var advice message.Message
	for _, m := range message.Parse(said) {
		if m.Hint != "" {
			advice = m
		}
		o.Snapshot = cmp.Or(m.Snapshot, o.Snapshot)
		if m.Note != "" {
			o.Notes = append(o.Notes, m.Text())
		}
	}
	if exit != nil {
		failure := fault.New(o.Code, "%s", cmp.Or(strings.Join(o.Notes, "\n"), exit.Error()))
		failure.Next = advice.Hint
		failure.Action = advice.Action
		o.Err = failure
	}
	_, err = o.Stdout.Seek(0, io.SeekStart)
	return err
}
