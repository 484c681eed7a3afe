package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"

	"fl/lib/git"
)

// paged runs write with the user's pager for a git command, if stdout is a terminal.
func (a *app) paged(ctx context.Context, repo *git.Repo, gitCommand string, write func(io.Writer) error) error {
	a.progress.stop()
	if !a.out.Terminal {
		return write(a.stdout)
	}
	pager, err := repo.Pager(ctx, gitCommand)
	if err != nil {
		return err
	} else if pager == "" {
		return write(a.stdout)
	}
	cmd := exec.Command("sh", "-c", pager)
	cmd.Env = append([]string{"LESS=FRX", "LV=-c"}, os.Environ()...) // git's defaults, which the user's override
	cmd.Stdout, cmd.Stderr = a.stdout, a.stderr
	in, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	err = write(in)
	_ = in.Close()
	const notFound = 127
	if cmd.Wait() != nil && cmd.ProcessState.ExitCode() == notFound {
		return write(a.stdout)
	}
	if errors.Is(err, syscall.EPIPE) { // the user has read enough
		return nil
	}
	return err
}
