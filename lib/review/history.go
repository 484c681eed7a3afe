package review

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// TaskRefs returns the prefix of the refs that hold a task's checkpoints, and what was last reviewed of it.
func TaskRefs(id string) string { return "refs/fl/tasks/" + id + "/" }

// Checkpoint is a snapshot that was pinned, as at the end of a turn.
type Checkpoint struct {
	Number  int       `json:"number"`
	Time    time.Time `json:"time"`
	Commit  string    `json:"commit"`
	Message string    `json:"message"`
	Head    string    `json:"-"`
	Tree    string    `json:"-"`
}

// maxCheckpoints is how many a task keeps.
const maxCheckpoints = 200

// Checkpoints returns the task's, oldest first.
func (w Work) Checkpoints(ctx context.Context) ([]Checkpoint, error) {
	lines, err := w.Repo.Git().Lines(ctx, "for-each-ref", "--sort=version:refname",
		"--format=%(refname) %(committerdate:unix) %(objectname) %(parent) %(tree) %(subject)", TaskRefs(w.ID)+"checkpoints/")
	checkpoints := []Checkpoint{}
	for _, line := range lines {
		fields := strings.SplitN(line, " ", 6)
		number, _ := strconv.Atoi(path.Base(fields[0]))
		seconds, _ := strconv.ParseInt(fields[1], 10, 64)
		checkpoints = append(checkpoints, Checkpoint{number, time.Unix(seconds, 0).UTC(), fields[2], fields[5], fields[3], fields[4]})
	}
	return checkpoints, err
}

// Checkpoint pins the snapshot, unless the last checkpoint is the same. The caller keeps others from doing so at once.
func (s *Snapshot) Checkpoint(ctx context.Context, message string) error {
	all, err := s.Checkpoints(ctx)
	var last Checkpoint
	if len(all) > 0 {
		last = all[len(all)-1]
	}
	if err != nil || last.Tree == s.Tree && last.Head == s.Head {
		return err
	}
	g, prefix := s.Repo.Git(), TaskRefs(s.ID)+"checkpoints/"
	commit, err := g.Scaffold(ctx, message, s.Tree, s.Head)
	if err != nil {
		return err
	}
	commands := []string{fmt.Sprint("create ", prefix, last.Number+1, " ", commit)}
	if len(all) >= maxCheckpoints {
		commands = append(commands, fmt.Sprint("delete ", prefix, all[0].Number))
	}
	return g.UpdateRefs(ctx, "fl: checkpoint", commands...)
}

// MarkSeen records that the user has reviewed the snapshot with that commit.
func (w Work) MarkSeen(ctx context.Context, commit string) error {
	return w.Repo.Git().UpdateRefs(ctx, "fl: seen", "update "+TaskRefs(w.ID)+"seen "+commit)
}

// SinceSeen returns what has changed since MarkSeen, and whether that was ever called. If not, it is the whole diff.
func (s *Snapshot) SinceSeen(ctx context.Context) (d Diff, seenBefore bool, err error) {
	g := s.Repo.Git()
	seen, err := g.Resolve(ctx, TaskRefs(s.ID)+"seen")
	if err != nil {
		return d, false, err
	} else if seen == "" {
		d, err = s.Diff(ctx)
		return d, false, err
	}
	// What the task has since taken from its target is not its work.
	if shared, err := g.Output(ctx, "merge-base", s.Head, s.Tip); err == nil {
		if tree, conflicts, err := g.Merge(ctx, seen, shared); err == nil && len(conflicts) == 0 {
			seen = tree
		}
	}
	return Diff{Work: s.Work, From: seen, To: s.Tree}, true, nil
}

// Markers returns the files to which a diff adds conflict markers.
func (d Diff) Markers(ctx context.Context) ([]string, error) {
	const marker = "^(<{7,}|>{7,})( |$)"
	g := d.Repo.Git()
	files, err := g.Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--find-renames", "--no-textconv", "--diff-filter=d", "-G"+marker, d.From, d.To)
	count := func(tree, file string) int {
		out, _ := g.Output(ctx, "grep", "--no-color", "-h", "--count", "--extended-regexp", marker, tree, "--", ":(top,literal)"+file) // none is exit 1
		n, _ := strconv.Atoi(out)
		return n
	}
	return slices.DeleteFunc(files, func(file string) bool { return count(d.To, file) <= count(d.From, file) }), err
}
