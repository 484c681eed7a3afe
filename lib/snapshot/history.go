package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"fl/lib/git"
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

// A checkpoint is a tag on a tree, named for the HEAD of its time, so that git log --all shows nothing of it.
// One more ref keeps that HEAD from git gc. In format 1 a checkpoint was a commit, and those are read too.

// Checkpoints returns the task's, oldest first. MakeCommits fills in their commits.
func (w Work) Checkpoints(ctx context.Context) ([]Checkpoint, error) {
	const format = "%(refname) %(creatordate:unix) %(if)%(tree)%(then)%(objectname)%(end) %(parent)%(tag) %(tree)%(object) %(subject)"
	lines, err := w.Repo.Git().Lines(ctx, "for-each-ref", "--sort=version:refname", "--format="+format, TaskRefs(w.ID)+"checkpoints/")
	checkpoints := []Checkpoint{}
	for _, line := range lines {
		fields := strings.SplitN(line, " ", 6)
		number, _ := strconv.Atoi(path.Base(fields[0]))
		seconds, _ := strconv.ParseInt(fields[1], 10, 64)
		checkpoints = append(checkpoints, Checkpoint{number, time.Unix(seconds, 0).UTC(), fields[2], fields[5], fields[3], fields[4]})
	}
	return checkpoints, err
}

// MakeCommits gives each checkpoint a commit that git can show. No ref holds those, but they come out the same each time.
func (w Work) MakeCommits(ctx context.Context, checkpoints []Checkpoint) error {
	dir, err := os.MkdirTemp("", "fl-commits")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	args := []string{"hash-object", "-w", "-t", "commit", "--"}
	for _, c := range checkpoints {
		file := filepath.Join(dir, strconv.Itoa(c.Number))
		content := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n%s\n", c.Tree, c.Head, git.InternalAuthorAt(c.Time), c.Message)
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return err
		}
		args = append(args, file)
	}
	commits, err := w.Repo.Git().Lines(ctx, args...)
	for i, commit := range commits {
		checkpoints[i].Commit = cmp.Or(checkpoints[i].Commit, commit)
	}
	return err
}

// Checkpoint pins the snapshot, unless the last checkpoint is the same, and returns the tree that came before it.
// The caller keeps others from doing so at once.
func (s *Snapshot) Checkpoint(ctx context.Context, message string) (previous string, err error) {
	all, err := s.Checkpoints(ctx)
	if err != nil {
		return "", err
	}
	last := Checkpoint{Tree: s.Head}
	if len(all) > 0 {
		last = all[len(all)-1]
	}
	if last.Tree == s.Tree && last.Head == s.Head {
		return last.Tree, nil
	}
	g, refs := s.Repo.Git(), TaskRefs(s.ID)
	content := fmt.Sprintf("object %s\ntype tree\ntag %s\ntagger %s\n\n%s\n", s.Tree, s.Head, git.InternalAuthorAt(time.Now()), message)
	tag, err := g.Feed(content).Output(ctx, "mktag")
	if err != nil {
		return "", err
	}
	commands := []string{fmt.Sprint("create ", refs, "checkpoints/", last.Number+1, " ", tag), "update " + refs + "heads/" + s.Head + " " + s.Head}
	if len(all) >= maxCheckpoints {
		oldest := all[0]
		commands = append(commands, fmt.Sprint("delete ", refs, "checkpoints/", oldest.Number))
		if oldest.Head != s.Head && !slices.ContainsFunc(all[1:], func(c Checkpoint) bool { return c.Head == oldest.Head }) {
			commands = append(commands, "delete "+refs+"heads/"+oldest.Head)
		}
	}
	return last.Tree, g.UpdateRefs(ctx, "fl: checkpoint", commands...)
}

// MarkSeen records that the user has reviewed the work.
func (w Work) MarkSeen(ctx context.Context, seen Identity) error {
	refs := TaskRefs(w.ID)
	return w.Repo.Git().UpdateRefs(ctx, "fl: seen", "update "+refs+"seen "+seen.Tree, "update "+refs+"seen-head "+seen.Head)
}

// lastSeen returns a commit of what MarkSeen was last given, or "".
func (w Work) lastSeen(ctx context.Context) (string, error) {
	g, refs := w.Repo.Git(), TaskRefs(w.ID)
	head, err := g.Resolve(ctx, refs+"seen-head")
	if err != nil {
		return "", err
	}
	if head == "" {
		return g.Resolve(ctx, refs+"seen") // in format 1 it was a commit
	}
	return g.InternalCommit(ctx, "Seen work", refs+"seen^{tree}", head)
}

// SinceSeen returns what has changed since MarkSeen, and whether that was ever called. If not, it is the whole diff.
func (s *Snapshot) SinceSeen(ctx context.Context) (d Diff, seenBefore bool, err error) {
	g := s.Repo.Git()
	seen, err := s.lastSeen(ctx)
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
