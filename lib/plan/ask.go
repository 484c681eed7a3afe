package plan

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path"
	"strings"
	"time"

	"fl/lib/fault"
	"fl/lib/proc"
	"fl/lib/text"
)

// Agent is one run of an agent that reads a request on stdin and prints its answer.
type Agent struct {
	Argv, Env []string
	Dir       string
}

// Ask returns the agent's answer to a request. What names that answer in errors.
func (a Agent) Ask(ctx context.Context, what, request string, limit time.Duration) (string, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var out, log strings.Builder
	cmd := proc.Group(limited, a.Dir, a.Env, a.Argv...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(request), &out, &log
	err := cmd.Run()
	answer := strings.TrimSpace(out.String())
	program := path.Base(a.Argv[0])
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		return "", fault.New(fault.TimedOut, "the %s took over %v", what, limit).Hint("go without one, or ask for less")
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		said := cmp.Or(answer, strings.TrimSpace(log.String())) // Claude Code puts its errors on stdout
		lastLine := said[strings.LastIndexByte(said, '\n')+1:]
		return "", fault.New(fault.Failed, "the %s failed: %w: %s", what, err, text.Headline(lastLine, text.MaxMessage)).
			Hint("check that %s works by itself, or go without a %s", program, what)
	case answer == "":
		return "", fault.New(fault.Failed, "%s gave an empty %s", program, what).Hint("try again, or go without a %s", what)
	}
	return answer, nil
}
