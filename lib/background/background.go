// Package background starts fl again, detached from its caller.
package background

import (
	"errors"
	"io"
	"os/exec"
	"slices"
	"syscall"

	"fl/lib/diag"
	"fl/lib/env"
	"fl/lib/proc"
)

// Command prepares fl to run in the background, in a session of its own.
func Command(environment []string, args ...string) *exec.Cmd {
	cmd := exec.Command(env.Self(), args...)
	cmd.Dir = "/"
	cmd.Env = append(slices.Clip(environment), proc.DetachedMark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// Start runs a job that nobody waits for, with a little input. A failure to start it is logged.
func Start(environment []string, input string, args ...string) {
	start(environment, input, args, func() {})
}

// start calls ended, from another goroutine, once the job has ended or failed to start.
func start(environment []string, input string, args []string, ended func()) {
	cmd := Command(environment, args...)
	if err := startWithInput(cmd, input); err != nil {
		diag.Errorf("start fl %s: %v", args[0], err)
	}
	go func() {
		_ = cmd.Wait() // the job logs its own errors
		ended()
	}()
}

// startWithInput writes the input before it returns, since this process may be about to exit.
func startWithInput(cmd *exec.Cmd, input string) error {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, err = io.WriteString(stdin, input)
	return errors.Join(err, stdin.Close())
}
