package land

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/review"
	"fl/lib/small"
	"fl/lib/state"
	"fl/lib/task"
)

// Checked is the outcome of a check.
type Checked struct {
	Name   string `json:"name"`
	Result string `json:"result"`
	Tree   string `json:"tree"`
	Cached bool   `json:"cached"` // this very tree and command had passed before
	Log    string `json:"log"`
}

// Check runs the check setting on the result of merging a task into its target as that is now.
func Check(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (Checked, error) {
	c, err := f.Config(ctx, t.Git)
	if err != nil {
		return Checked{}, err
	}
	if c.Get(config.Check) == "" {
		return Checked{}, fault.New(fault.Usage, "no check is set").Hint("set one: git config fl.check 'make test'; or give --check COMMAND")
	}
	s, err := t.Snapshot(ctx)
	if err != nil {
		return Checked{}, err
	}
	merged, err := s.Merge(ctx)
	if err == nil && len(merged.Conflicts) > 0 {
		err = conflictError(t, merged.Conflicts)
	}
	if err == nil {
		err = task.Adopt(ctx, f, t)
	}
	if err != nil {
		return Checked{}, err
	}
	return check(ctx, f, t, c, s, merged.Tree)
}

// check runs the check on a merged tree, unless that has passed it. A failure is always run again.
func check(ctx context.Context, f *fleet.Fleet, t *fleet.Task, c config.Config, s *review.Snapshot, tree string) (Checked, error) {
	command, setup := c.Get(config.Check), c.Get(config.Setup)
	stem := t.Git.Private("checks", fmt.Sprintf("%.12x", sha256.Sum256([]byte(tree+"\x00"+command+"\x00"+setup))))
	outcome := Checked{t.Ref, state.Passed, tree, small.Exists(stem + ".passed"), stem + ".log"}
	var failure error
	if !outcome.Cached {
		failure = runCheck(ctx, f, t, s.Tip, tree, setup, command, outcome.Log)
		if _, ran := failure.(*exec.ExitError); failure != nil && !ran { //nolint:errorlint // only the command's own counts
			return Checked{}, failure
		} else if failure != nil {
			outcome.Result = state.NotPassed
			failure = fault.New(fault.CheckFailed, "the check failed for %s, merged into %s (%w):\n%s", t.Ref, t.Target, failure, logTail(outcome.Log, 20)).
				Hint("all of the log is in %s; to hand it back to the agent: fl merge --resolve %s", outcome.Log, t.Ref)
		} else if err := small.Replace(stem+".passed", nil); err != nil {
			return Checked{}, err
		}
		f.Store.Log(state.NewEvent(&t.Task, "check", t.Status.State, outcome.Result))
	}
	t.Check = &state.Check{Result: outcome.Result, Command: command, Tip: s.Tip, Tree: s.Tree, Log: outcome.Log}
	return outcome, cmp.Or(failure, f.Store.UpdateTask(ctx, t.ID, func(r *state.Task) { r.Check = t.Check }))
}

func runCheck(ctx context.Context, f *fleet.Fleet, t *fleet.Task, tip, tree, setup, command, logPath string) error {
	head, err := t.Git.Git().Scaffold(ctx, "Merge of "+t.Name, tree, tip) // so that a check finds a clean checkout
	if err != nil {
		return err
	}
	pool := "side"
	if t.Untrusted { // a stranger's code gets none of the user's ignored files, and no share in the caches of other checks
		pool = "fork"
	}
	side, release, err := sideCheckout(ctx, t.Git, pool, head, tree)
	if err != nil {
		return err
	}
	defer release()
	if !t.Untrusted {
		err = task.Include(ctx, t.Repo, side)
	}
	if err = cmp.Or(err, small.Replace(logPath, nil)); err != nil {
		return err
	}
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	own := t.Task
	if listener, err := net.Listen("tcp4", "127.0.0.1:0"); err == nil { // the task's own port may be in use by its agent
		own.Port = listener.Addr().(*net.TCPAddr).Port
		_ = listener.Close()
	}
	env := append(task.TaskEnvironment(f.Store, &own), task.LandingMark(t.Git))
	if preparation := task.Preparation(side.Path, setup); preparation != "" { // each time, since the merge may change what it installs
		if err := task.RunShell(ctx, preparation, side.Path, env, log); err != nil {
			fmt.Fprintln(log, "fl: the setup failed")
			return err
		}
	}
	return task.RunShell(ctx, command, side.Path, env, log)
}

// logTail returns the last lines of a log of any size.
func logTail(path string, n int) string {
	const most = 16 << 10
	f, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	end := make([]byte, min(size, most))
	read, _ := f.ReadAt(end, size-int64(len(end)))
	lines := strings.Split(strings.TrimSpace(agent.Printable(ansi.Strip(strings.ToValidUTF8(string(end[:read]), "")))), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
