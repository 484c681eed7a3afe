package pr

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"fl/lib/background"
	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/queue"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// RefreshCommand is the subcommand of fl that calls Refresh.
const RefreshCommand = "_pr"

// isFollowed reports whether there is more to hear of a task's pull request.
func isFollowed(t *fleet.Task) bool {
	if t.Removed || t.Git == nil {
		return false
	}
	awaitsFetch := t.PR.IsMerged() && t.PR.MergeCommit == ""
	return t.PR.IsOpen() || awaitsFetch
}

// RefreshSoon has open pull requests looked up in the background, each at most once a minute.
func RefreshSoon(f *fleet.Fleet, tasks []*fleet.Task) {
	var due []string
	for _, t := range tasks {
		if isFollowed(t) && takeTurn(f.Store.TaskFile(t.ID, "pr-asked")) {
			due = append(due, t.ID)
		}
	}
	if len(due) > 0 {
		background.Start(task.Environment(), "", append([]string{RefreshCommand}, due...)...) // the last answer stands
	}
}

// takeTurn renews a stamp that is over a minute old, and reports whether it has.
func takeTurn(stamp string) bool {
	info, err := os.Stat(stamp)
	if err == nil && time.Since(info.ModTime()) <= time.Minute {
		return false
	}
	return fsutil.Replace(stamp, nil) == nil
}

// RefreshAwaited is RefreshSoon for the tasks that others are queued after, so that those start with nobody looking.
func RefreshAwaited(ctx context.Context, f *fleet.Fleet) {
	if !queue.MayHaveTasks(f.Store) {
		return
	}
	records, err := f.Store.Load()
	if err != nil {
		return // the queue's own pass reports that
	}
	var awaited []*fleet.Task
	for _, record := range records.Tasks {
		if record.PR == nil || !isAwaited(records, record.ID) {
			continue
		}
		if t, err := f.ByID(ctx, record.ID); err == nil {
			awaited = append(awaited, t)
		}
	}
	RefreshSoon(f, awaited)
}

func isAwaited(records *state.Records, id string) bool {
	return slices.ContainsFunc(records.Tasks, func(t *state.Task) bool {
		return t.Queue != nil && slices.ContainsFunc(t.Queue.After, func(p state.Prerequisite) bool { return p.ID == id })
	})
}

// Refresh looks up the pull requests of the tasks with those ids.
func Refresh(ctx context.Context, f *fleet.Fleet, ids []string) error {
	var failures []error
	for _, id := range ids {
		t, err := f.ByID(ctx, id)
		if err == nil && isFollowed(t) { // it may have been removed meanwhile
			failures = append(failures, refresh(ctx, f, t))
		}
	}
	return errors.Join(failures...)
}

// RefreshNow looks up the tasks' pull requests before a command that must not miss a merge, and returns the tasks as they
// then are. A task without an open pull request costs nothing. If GitHub does not answer, what was last heard stands.
func RefreshNow(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task) []*fleet.Task {
	return RefreshWithin(ctx, f, tasks, newsTime)
}

// newsTime bounds a look-up, with the fetch of what has been merged.
const newsTime = 30 * time.Second

// RefreshWithin is RefreshNow with a limit on the wait for GitHub's answers. Only the news of a merge leads to more.
func RefreshWithin(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task, patience time.Duration) []*fleet.Task {
	limited, cancel := context.WithTimeout(ctx, newsTime)
	defer cancel()
	asking, stopAsking := context.WithTimeout(limited, patience)
	defer stopAsking()
	anyMerged := false
	for _, t := range tasks {
		if !isFollowed(t) {
			continue
		}
		p, err := view(asking, t.Git, t.PR.URL)
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("GitHub did not answer within %v, so what was last heard stands", patience)
		}
		if err == nil {
			err = takeNews(limited, f, t, p)
		}
		if err != nil {
			f.Note("cannot get news of pull request %d: %v", t.PR.Number, err)
		}
		anyMerged = anyMerged || t.PR.IsMerged()
	}
	if !anyMerged {
		return tasks
	}
	fresh := slices.Clone(tasks)
	for i, t := range tasks { // a merge bears on the tasks that are stacked on it too
		if now, err := f.Reload(ctx, t); err == nil {
			fresh[i] = now
		}
	}
	return fresh
}

func refresh(ctx context.Context, f *fleet.Fleet, t *fleet.Task) error {
	p, err := view(ctx, t.Git, t.PR.URL)
	if err != nil {
		return err
	}
	return takeNews(ctx, f, t, p)
}

// takeNews records what GitHub says of a task's pull request, and follows up on a merge.
func takeNews(ctx context.Context, f *fleet.Fleet, t *fleet.Task, p pull) error {
	r, err := findRoute(ctx, t.Git, t.Target)
	if err != nil {
		return err
	}
	hear := func(record *state.Task) {
		if record.PR != nil && record.PR.Number == p.Number && record.PR.MergeCommit == "" {
			p.describe(record.PR)
			record.PR.OtherBase = otherBase(p, r)
		}
	}
	before := *t.PR
	hear(&t.Task)
	if *t.PR != before {
		if err := f.Store.UpdateTask(ctx, t.ID, hear); err != nil {
			return err
		}
	}
	if !t.PR.IsMerged() {
		return nil
	}
	if err := recordMerge(ctx, f, t, p, r); err != nil {
		return fmt.Errorf("record the merge of pull request %d: %w", p.Number, err)
	}
	queue.Advance(ctx, f)
	return moveChildren(ctx, f, t, p)
}

// otherBase returns the branch that a pull request is against, or "" if that is the target.
func otherBase(p pull, r route) string {
	if p.BaseRefName == r.branch {
		return ""
	}
	return p.BaseRefName
}

// recordMerge fetches a merge that GitHub has made, and records it as a landing of the task's.
// The target stays where it is: it may be the user's checkout.
func recordMerge(ctx context.Context, f *fleet.Fleet, t *fleet.Task, p pull, r route) error {
	if err := t.Git.FetchBranch(ctx, r.base.name, p.BaseRefName); err != nil {
		return err
	}
	commit := p.MergeCommit.OID
	if commit == "" || !t.Git.Has(ctx, commit) {
		return fmt.Errorf("%s/%s lacks its commit", r.base.name, p.BaseRefName)
	}
	head, err := r.fetchHead(ctx, t.Git, t.Git.Git().Unattended(), p.Number)
	if err != nil {
		return err
	}
	if t.Worktree != nil {
		if err := recordLanding(ctx, t, head, commit); err != nil {
			return err
		}
	}
	isNews := false
	merge := func(record *state.Task) {
		isNews = record.PR != nil && record.PR.Number == p.Number && record.PR.MergeCommit == ""
		if isNews {
			record.PR.MergeCommit = commit
			record.Merged = time.Now()
			record.Error = ""
		}
	}
	if err := task.Edit(ctx, f, t, merge); err != nil {
		return err
	}
	if isNews { // another fl may have been quicker
		task.LogEvent(f, &t.Task, "merge", t.Status.State, fmt.Sprintf("into %s/%s as %.12s", r.base.name, p.BaseRefName, commit))
	}
	return nil
}

// recordLanding records that a pull request whose commits end at head has become a commit upstream.
// What has landed of the task is the last of those commits that it has had: others may have added more.
func recordLanding(ctx context.Context, t *fleet.Task, head, commit string) error {
	work, err := t.Work(ctx)
	if err != nil {
		return err
	}
	own, err := t.Worktree.Head(ctx, work.Refs)
	if err != nil {
		return err
	}
	args := []string{"merge-base", head, own}
	if last := t.PR.Head; last != "" && t.Git.Has(ctx, last) { // the task may have amended it since
		args = append(args, last)
	}
	if last := t.PR.Pushed; last != "" && t.Git.Has(ctx, last) {
		args = append(args, last)
	}
	landed, err := t.Git.Git().Output(ctx, args...)
	if git.Exited(err, 1) {
		diag.Tracef("pr: %s shares no commit with its pull request", t.Name)
		return nil
	}
	if err != nil {
		return err
	}
	return work.RecordUpstreamLanding(ctx, snapshot.UpstreamLanding{Snapshot: landed, Commit: commit})
}

// moveChildren gives the open pull requests that are stacked on a merged one its base.
// GitHub does so only if the merged branch is deleted.
func moveChildren(ctx context.Context, f *fleet.Fleet, parent *fleet.Task, merged pull) error {
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	var failures []error
	for _, child := range records.Tasks {
		if child.GitDir != parent.GitDir || !child.PR.IsOpen() || child.PR.OtherBase != merged.HeadRefName {
			continue
		}
		p := pull{Number: child.PR.Number, URL: child.PR.URL}
		failures = append(failures, p.edit(ctx, parent.Git, "base", merged.BaseRefName))
	}
	return errors.Join(failures...)
}
