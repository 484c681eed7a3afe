package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/checkpoint"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/rebase"
	"fl/lib/run"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

const (
	handBacks = 3                // how often an agent is asked
	turnTime  = 30 * time.Minute // how long it has each time
)

// landOrHandBack lands the task and, if it may, has the task's own agent fix what stands in the way.
func (m *merging) landOrHandBack(ctx context.Context) (*snapshot.Snapshot, error) {
	landed, err := m.land(ctx)
	mendable := func() bool {
		return m.Resolve && (fault.CodeOf(err) == fault.Conflict || fault.CodeOf(err) == fault.CheckFailed)
	}
	for round := 1; round <= handBacks && mendable(); round++ {
		if m.t.Agent == "" {
			m.f.Note("%s has no agent to hand this back to; give it one with fl resume", m.t.Ref)
			break
		}
		m.f.Note("%s; handing it back to its agent (%d of %d)", Headline(err), round, handBacks)
		if failure := m.handBack(ctx, err); failure != nil {
			m.f.Note("its agent may still be at it; to put %s back as it was: fl stop %[1]s; fl undo %[1]s", m.t.Ref)
			return nil, failure
		}
		m.expected = Expectation{} // the user has asked for the work to be changed
		landed, err = m.land(ctx)
	}
	if fault.CodeOf(err) == fault.Conflict && m.step.Rewind != nil { // a conflict changes nothing; the attempt stays as a checkpoint
		if failure := checkpoint.Restore(context.WithoutCancel(ctx), m.f, m.t, *m.step.Rewind); failure != nil {
			return nil, errors.Join(err, failure)
		}
		m.step.Rewind = nil
		if failure := m.f.Store.SaveStep(ctx, m.step); failure != nil {
			return nil, failure
		}
		return nil, ErrUnresolved(m.t, err)
	}
	if fault.CodeOf(err) == fault.CheckFailed && m.step.Rewind != nil {
		return nil, fault.New(fault.CheckFailed, "%w", err).
			Hint("its agent did not fix it; all of the log is in %s; fix it yourself in %s, or say how: fl send %s TEXT",
				m.t.Check.Log, m.t.Path, m.t.Ref)
	}
	return landed, err
}

// ErrUnresolved tells of a conflict at which the agent has had all its turns, so that the hint is not another hand-back.
func ErrUnresolved(t *fleet.Task, conflict error) error {
	return fault.New(fault.Conflict, "%w", conflict).
		Hint("its agent did not resolve it, so %s is as it was; resolve it yourself in %s", t.Ref, t.Path)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// handBack gives the agent one turn at a problem.
func (m *merging) handBack(ctx context.Context, problem error) error {
	t := m.t
	if err := t.CheckOwnBranch(ctx); err != nil {
		return err
	}
	if m.Push { // the agent is to get the upstream's commits, which would otherwise count as the task's own
		if _, err := CatchUp(ctx, m.f, task.RepoOf(&t.Task), t.Target); err != nil {
			return err
		}
	}
	if m.step.Rewind == nil {
		if err := checkpoint.Save(ctx, m.f, t, m.step, "before a hand-back"); err != nil {
			return err
		}
	}
	prompt, err := m.setProblem(ctx, problem)
	if err != nil {
		return err
	}
	return m.giveTurn(ctx, prompt)
}

// setProblem brings the target into the worktree, since the agent must see the code that it breaks against, and returns its prompt.
func (m *merging) setProblem(ctx context.Context, problem error) (prompt string, err error) {
	t := m.t
	s, err := t.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	if fault.CodeOf(problem) != fault.CheckFailed {
		if !errors.Is(problem, errMarkers) && !checkpoint.IsResolving(t.Worktree) {
			err = m.bringInTarget(ctx, s)
		}
		return conflictPrompt(t.Target, m.result.Files), err
	}
	log, err := shareLog(m.f.Store, t)
	if err != nil {
		return "", err
	}
	prompt = fmt.Sprintf("With your work merged into %s, the check `%s` fails. Fix that. You need not commit. "+
		"Its whole log is in %s\nThe lines that matter:\n\n%s", t.Target, t.Check.Command, log, logFailures(log, 100))
	return prompt, m.bringInTarget(ctx, s)
}

// giveTurn tells the agent something, and waits for the turn that it takes.
func (m *merging) giveTurn(ctx context.Context, prompt string) error {
	t := m.t
	if err := run.Tell(ctx, m.f, t, prompt, run.Terminal{}); err != nil {
		return err
	}
	limited, release := m.limitTurn(ctx)
	defer release()
	err := m.f.Wait(limited, t, nil)
	if fault.CodeOf(err) == fault.Refused {
		m.f.Note("%v; answer it with fl answer or fl attach, and fl goes on", err)
		err = m.f.Wait(limited, t, []state.State{state.Done, state.Idle, state.Failed, state.Dormant})
	}
	if err != nil && errors.Is(context.Cause(limited), context.DeadlineExceeded) {
		return fault.New(fault.TimedOut, "%s did not finish within %v", t.Ref, turnTime)
	}
	if cause := t.Status.LastTurn.Unfinished; err == nil && cause != "" {
		return fault.New(fault.Refused, "the turn that %s was given %s", t.Ref, cause.Describe())
	}
	return err
}

// bringInTarget starts a merge of the target in the task's worktree. fl does it because a sandboxed agent cannot.
func (m *merging) bringInTarget(ctx context.Context, s *snapshot.Snapshot) error {
	w := m.t.Worktree
	if has, err := w.Git().Contains(ctx, s.Head, s.Tip); err != nil || has && len(s.Inherited()) == 0 {
		return err
	}
	theirs, err := s.TargetAsMerged(ctx)
	if err != nil {
		return err
	}
	if len(s.Inherited()) > 0 { // from here on, it is what the task's work starts from
		if err := snapshot.Inherit(w, theirs); err != nil {
			return err
		}
	}
	return beginMerge(ctx, m.t, s, Incoming{Name: m.t.Target, Commit: theirs})
}

// beginMerge commits a snapshot's work, and leaves the worktree in the middle of a merge.
func beginMerge(ctx context.Context, t *fleet.Task, s *snapshot.Snapshot, theirs Incoming) error {
	w := t.Worktree
	g := w.Git().Shielded().Hookless().Config("branch."+w.Branch+".mergeOptions=", "rerere.enabled=false")
	if err := g.Retrying(ctx, "reset", "--quiet", "--mixed", s.Commit, "--"); err != nil { // commits the work; no file changes
		return err
	}
	if err := checkpoint.MarkResolving(w, theirs.Commit); err != nil {
		return err
	}
	err := g.Run(ctx, "merge", "--quiet", "--no-commit", "--no-ff", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures",
		"-m", rebase.MergeSubject(theirs.Name, t.Name), theirs.Commit)
	if !checkpoint.IsResolving(t.Worktree) { // it fails for the conflicts that it was meant to stop at, too
		return err
	}
	if s, err = t.Snapshot(ctx); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(w.GitDir, begunFile), []byte(s.Tree), 0o666)
}

// begunFile holds the tree that the agent was handed.
const begunFile = "fl-resolving-from"

// untouched returns the conflicts that are just as git left them. Some kinds have no markers to tell by.
func untouched(ctx context.Context, s *snapshot.Snapshot) ([]string, error) {
	begun, _ := fsutil.Read(filepath.Join(s.Worktree.GitDir, begunFile))
	changes, err := snapshot.Diff{Work: s.Work, From: cmp.Or(string(begun), s.Tree), To: s.Tree}.Changes(ctx)
	return slices.DeleteFunc(slices.Clone(s.Unresolved), func(file string) bool {
		return slices.ContainsFunc(changes, func(c snapshot.Change) bool { return c.Path == file || c.From == file })
	}), err
}

// errMarkers is a conflict that is already in the task's own files.
var errMarkers = errors.New("conflict markers")

func (m *merging) refuseMarkers(ctx context.Context, d snapshot.Diff) error {
	if m.NoVerify {
		return nil
	}
	files, err := d.Markers(ctx)
	if err != nil || len(files) == 0 {
		return err
	}
	m.result.Files = files
	return fault.New(fault.Conflict, "%s has %w in %s", m.t.Ref, errMarkers, fault.List(files)).
		Hint("remove them, or have its agent do so: fl merge --resolve %s; if they are meant, give --no-verify", m.t.Ref)
}

// conclude commits a merge that bringInTarget began, once no marker is left.
func (m *merging) conclude(ctx context.Context) error {
	if m.Committed || !checkpoint.IsResolving(m.t.Worktree) {
		return nil
	}
	s, err := m.t.Snapshot(ctx)
	if err != nil {
		return err
	}
	if m.result.Files, err = untouched(ctx, s); err != nil || len(m.result.Files) > 0 {
		return cmp.Or(err, m.conflictError(m.result.Files))
	}
	if err := m.refuseMarkers(ctx, snapshot.Diff{Work: s.Work, From: s.Head, To: s.Tree}); err != nil {
		return err
	}
	g := m.t.Worktree.Git().Shielded()
	theirs, err := g.Resolve(ctx, "MERGE_HEAD")
	if err != nil {
		return err
	}
	commit, err := write(ctx, m.t, m.t.Git.Git(), s.Tree, rebase.MergeSubject(m.t.Target, m.t.Name)+"\n", s.Head, theirs)
	if err != nil {
		return err
	}
	return g.Retrying(ctx, "reset", "--quiet", "--mixed", commit, "--")
}

func conflictPrompt(theirs string, files []string) string {
	return fmt.Sprintf("Your work conflicts with %s in these files:\n\n%s\n\n"+
		"Edit them so that they keep the intent of both sides, and remove every conflict marker. If one has no markers, "+
		"as when it is binary or one side deleted it, and is right as it is, git add it. You need not commit, and do not abort the merge.",
		theirs, strings.Join(files, "\n"))
}

// Incoming is a commit that is to be merged into a task, and what the user calls it.
type Incoming struct{ Name, Commit string }

// ResolveConflicts merges a commit into a task's work, and hands the conflicts to its agent. It returns the work as the agent
// left it, and the files that still conflict. Either way the caller must end the merge, as a reset does.
func ResolveConflicts(
	ctx context.Context, f *fleet.Fleet, before *snapshot.Snapshot, t *fleet.Task, theirs Incoming,
) (s *snapshot.Snapshot, unresolved []string, err error) {
	for round := 1; ; round++ {
		s, unresolved, err = conflictsLeft(ctx, t, before, theirs)
		if err != nil || len(unresolved) == 0 || round > handBacks {
			return s, unresolved, err
		}
		f.Note("%s conflicts with %s in %s; handing it back to its agent (%d of %d)", t.Ref, theirs.Name, fault.List(unresolved), round, handBacks)
		if err := (&merging{f: f, t: t}).giveTurn(ctx, conflictPrompt(theirs.Name, unresolved)); err != nil {
			return nil, nil, err
		}
	}
}

// conflictsLeft begins the merge, unless it is under way or the agent has committed it, and returns the files that conflict.
func conflictsLeft(ctx context.Context, t *fleet.Task, before *snapshot.Snapshot, theirs Incoming) (*snapshot.Snapshot, []string, error) {
	s, err := t.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	isCommitted, err := t.Git.Git().Contains(ctx, s.Head, theirs.Commit)
	if err != nil {
		return nil, nil, err
	}
	if !isCommitted && !checkpoint.IsResolving(t.Worktree) {
		if err := beginMerge(ctx, t, s, theirs); err != nil {
			return nil, nil, err
		}
		s, err = t.Snapshot(ctx)
		if err != nil {
			return nil, nil, err
		}
	}
	files, err := untouched(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	marked, err := snapshot.Diff{Work: s.Work, From: before.Tree, To: s.Tree}.Markers(ctx)
	files = append(files, marked...)
	slices.Sort(files)
	return s, slices.Compact(files), err
}
