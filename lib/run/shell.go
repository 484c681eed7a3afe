package run

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"syscall"

	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/task"
)

// Shell runs one of the user's commands in the directory that a task's record names, in the task's sandbox if it has one.
// ExtraEnv is added to the task's environment.
func Shell(ctx context.Context, store state.Store, t *state.Task, command string, output io.Writer, extraEnv ...string) error {
	argv, err := confinedShell(store, t, command)
	if err != nil {
		return err
	}
	environment := append(task.EnvironmentOf(store, t), extraEnv...)
	return runGroup(ctx, argv, t.Path, environment, output)
}

// confinedShell returns the command line that runs a shell command in a task's sandbox, if the task has one.
func confinedShell(store state.Store, t *state.Task, command string) ([]string, error) {
	confine := Confined(store, t, t.Path)
	return confine([]string{"/bin/sh", "-c", command})
}

// runGroup runs a program with no terminal. Whatever the program leaves in its process group ends with it.
func runGroup(ctx context.Context, argv []string, dir string, environment []string, output io.Writer) error {
	cmd := proc.Group(ctx, dir, environment, argv...)
	cmd.Stdout = output
	cmd.Stderr = output
	err := cmd.Run()
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group is usually empty
	}
	if errors.Is(err, exec.ErrWaitDelay) { // the program succeeded, and left a child that held its output open
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
