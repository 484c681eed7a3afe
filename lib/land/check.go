package land

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/include"
	"fl/lib/run"
	"fl/lib/side"
	"fl/lib/snapshot"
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
		return Checked{}, errNoCheck()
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

func errNoCheck() error {
	return fault.New(fault.Usage, "no check is set").Hint("set one: git config fl.check 'make test'; or give --check COMMAND")
}

// CheckerMark returns the entry that is in the environment of each check which a process runs.
func CheckerMark(pid int) string { return fmt.Sprint("FL_CHECKER=", pid) }

// check runs the check on a merged tree, unless that has passed it. A failure is always run again.
func check(ctx context.Context, f *fleet.Fleet, t *fleet.Task, c config.Config, s *snapshot.Snapshot, tree string) (Checked, error) {
	result, err := checkTree(ctx, f, t, c, s.Tip, tree)
	defer result.endRun() // once the result is on record, so that a viewer always finds the one or the other
	if err != nil {
		return Checked{}, err
	}
	err = recordCheck(ctx, f, t, s, result)
	if result.failure != nil {
		err = checkError(t, result.record.Log, result.failure)
	}
	return Checked{Name: t.Ref, Result: result.record.Result, Tree: tree, Cached: result.cached, Log: result.record.Log}, err
}

// treeCheck is the check of one tree, which is on no task's record yet.
type treeCheck struct {
	record  *state.Check
	cached  bool
	failure error  // why it did not pass
	endRun  func() // until it is called, viewers are told that the check is running
}

// checkTree checks a tree on top of a tip, confined as a task's code is. The caller must call endRun, even after an error.
func checkTree(ctx context.Context, f *fleet.Fleet, t *fleet.Task, c config.Config, tip, tree string) (result treeCheck, err error) {
	record := &state.Check{Result: state.Passed, Command: c.Get(config.Check)}
	result = treeCheck{record: record, endRun: func() {}}
	if !t.Untrusted {
		if record.Included, err = include.Digest(ctx, t.Repo); err != nil {
			return result, fmt.Errorf("read the included files: %w", err)
		}
	}
	inputs := []string{tree, record.Command, record.Included, c.Get(config.Setup), c.Get(config.CheckKeep), poolOf(t, "side")}
	stem := t.Git.Private("checks", fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(inputs, "\x00")))))
	record.Log, result.cached = findPass(stem)
	if result.cached {
		return result, nil
	}
	record.Log = newLog(stem)
	endRun, err := announceRun(t, record)
	if err != nil {
		return result, err
	}
	result.endRun = endRun
	err = runCheck(ctx, f, t, c, tip, tree, record.Log)
	switch {
	case err == nil:
		return result, savePass(stem, record.Log)
	case fault.CodeOf(err) == fault.CheckFailed:
		record.Result = state.NotPassed
		result.failure = err
		return result, nil
	}
	return result, err
}

// recordCheck puts the result of a check that had a snapshot's work on the task's record.
func recordCheck(ctx context.Context, f *fleet.Fleet, t *fleet.Task, s *snapshot.Snapshot, result treeCheck) error {
	work, err := s.Identity(ctx)
	if err != nil {
		return err
	}
	record := new(*result.record)
	record.Tip, record.Tree = s.Tip, work.Tree
	if !result.cached {
		f.Store.Log(state.NewEvent(&t.Task, "check", t.Status.State, record.Result))
	}
	t.Check = record
	return f.Store.UpdateTask(ctx, t.ID, func(r *state.Task) { r.Check = record })
}

// checkError tells the user of a check that has failed.
func checkError(t *fleet.Task, log string, cause error) error {
	said := cmp.Or(logFailures(log, 30), "it printed nothing")
	return fault.New(fault.CheckFailed, "the check failed for %s, on top of %s (%w):\n%s", t.Ref, t.Target, cause, said).
		Hint("all of the log is in %s; to hand it back to the agent: fl merge --resolve %s", log, t.Ref)
}

// poolOf returns the pool of side checkouts for one use of a task's code. What a stranger's code or a sandbox's leaves there must reach no other.
func poolOf(t *fleet.Task, use string) string {
	if t.Sandbox {
		use = "sandbox-" + use
	}
	if t.Untrusted {
		use = "fork-" + use
	}
	return use
}

// runCheck returns an error with the code CheckFailed if the work is at fault, and any other if the check could not be run.
func runCheck(ctx context.Context, f *fleet.Fleet, t *fleet.Task, c config.Config, tip, tree, logPath string) error {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	checkout, err := openForCheck(ctx, t, c, tip, tree)
	if err != nil {
		fmt.Fprintln(log, "fl:", err)
		return err
	}
	defer checkout.Close()
	there := t.Task
	there.Path = checkout.Path
	if listener, err := net.Listen("tcp4", "127.0.0.1:0"); err == nil { // the task's own port may be in use by its agent
		there.Port = listener.Addr().(*net.TCPAddr).Port
		_ = listener.Close()
	}
	run := func(command string) error {
		err := run.Shell(ctx, f.Store, &there, command, log, landingMark(t.Git), CheckerMark(os.Getpid()))
		if _, ran := errors.AsType[*exec.ExitError](err); ran {
			return fault.New(fault.CheckFailed, "%w", err)
		}
		return err
	}
	if setup := c.Get(config.Setup); setup != "" { // each time, since the merge may change what it installs
		if err := run(setup); err != nil {
			fmt.Fprintln(log, "fl: the setup failed")
			return err
		}
	}
	return run(c.Get(config.Check))
}

// openForCheck returns a side checkout of a merged tree, with the user's files that a check needs.
func openForCheck(ctx context.Context, t *fleet.Task, c config.Config, tip, tree string) (*side.Checkout, error) {
	head, err := t.Git.Git().InternalCommit(ctx, "Merge of "+t.Name, tree, tip) // so that a check finds a clean checkout
	if err != nil {
		return nil, err
	}
	checkout, err := side.Open(ctx, side.Request{
		Repo: t.Git, Settings: c, Pool: poolOf(t, "side"), Branch: t.Target, Head: head, Tree: tree,
		Task: t.Worktree, Keep: c.List(config.CheckKeep), Sandboxed: t.Sandbox,
	})
	if err != nil || t.Untrusted { // a stranger's code gets none of the user's ignored files
		return checkout, err
	}
	if err := copyUsersFiles(ctx, t.Repo, c, checkout); err != nil {
		checkout.Close()
		return nil, err
	}
	return checkout, nil
}

// copyUsersFiles gives a side checkout the included files of the checkout at source, and its dependency folders if need be.
func copyUsersFiles(ctx context.Context, source string, c config.Config, checkout *side.Checkout) error {
	included, err := include.Select(ctx, source, checkout.Worktree)
	if err != nil {
		return err
	}
	var installed []string
	if c.Get(config.Setup) == "" { // then nothing else would install them
		installed = side.Installed(ctx, source)
	}
	if err := checkout.ExpectCopies(ctx, append(included.Paths(), installed...)); err != nil {
		return err
	}
	if err := included.Mirror(ctx, source, checkout.Worktree); err != nil {
		return err
	}
	_, err = checkout.Lend(ctx, source, installed)
	return err
}
