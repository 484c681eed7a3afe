package snapshot

import (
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

// A checkpoint is a tag on a tree, named for the HEAD of its time, so that git log --all shows nothing of it.
// One more ref keeps that HEAD from git gc. In format 1 a checkpoint was a commit, and those are read too.

// maxCheckpoints is how many checkpoints a task keeps.
const maxCheckpoints = 200

// TaskRefs returns the prefix of the refs that hold a task's checkpoints, and what was last reviewed of it.
func TaskRefs(id string) string { return "refs/fl/tasks/" + id + "/" }

func (w Work) checkpointRef(number int) string {
	return TaskRefs(w.ID) + "checkpoints/" + strconv.Itoa(number)
}

func (w Work) headRef(head string) string { return TaskRefs(w.ID) + "heads/" + head }

// Checkpoint is a snapshot that was pinned, as at the end of a turn.
type Checkpoint struct {
	Number  int       `json:"number"`
	Time    time.Time `json:"time"`
	Commit  string    `json:"commit"`
	Message string    `json:"message"`
	Head    string    `json:"-"`
	Tree    string    `json:"-"`
}

// Checkpoints returns the task's checkpoints, oldest first. MakeCommits fills in their commits.
func (w Work) Checkpoints(ctx context.Context) ([]Checkpoint, error) {
	// Of each pair, such as %(parent)%(tag), a commit has the first and a tag the second.
	const format = "%(refname) %(creatordate:unix) %(if)%(tree)%(then)%(objectname)%(end) %(parent)%(tag) %(tree)%(object) %(subject)"
	lines, err := w.Repo.Git().Lines(ctx, "for-each-ref", "--sort=version:refname", "--format="+format, TaskRefs(w.ID)+"checkpoints/")
	if err != nil {
		return nil, fmt.Errorf("list the checkpoints: %w", err)
	}
	checkpoints := []Checkpoint{}
	for _, line := range lines {
		fields := strings.SplitN(line, " ", 6)
		number, _ := strconv.Atoi(path.Base(fields[0])) // fl wrote both numbers
		seconds, _ := strconv.ParseInt(fields[1], 10, 64)
		checkpoints = append(checkpoints, Checkpoint{
			Number:  number,
			Time:    time.Unix(seconds, 0).UTC(),
			Commit:  fields[2],
			Head:    fields[3],
			Tree:    fields[4],
			Message: fields[5],
		})
	}
	return checkpoints, nil
}

// MakeCommits gives each checkpoint a commit that git can show. No ref holds those, but they come out the same each time.
func (w Work) MakeCommits(ctx context.Context, checkpoints []Checkpoint) error {
	commits, err := w.writeCommits(ctx, checkpoints)
	if err != nil {
		return fmt.Errorf("make commits of the checkpoints: %w", err)
	}
	for i, commit := range commits {
		if checkpoints[i].Commit == "" {
			checkpoints[i].Commit = commit
		}
	}
	return nil
}

// writeCommits stores a commit for each checkpoint, all with one git process.
func (w Work) writeCommits(ctx context.Context, checkpoints []Checkpoint) ([]string, error) {
	dir, err := os.MkdirTemp("", "fl-commits")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	args := []string{"hash-object", "-w", "-t", "commit", "--"}
	for _, c := range checkpoints {
		file := filepath.Join(dir, strconv.Itoa(c.Number))
		author := git.InternalAuthorAt(c.Time)
		content := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %s\n\n%s\n", c.Tree, c.Head, author, author, c.Message)
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return nil, err
		}
		args = append(args, file)
	}
	return w.Repo.Git().Lines(ctx, args...)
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
	g := s.Repo.Git()
	content := fmt.Sprintf("object %s\ntype tree\ntag %s\ntagger %s\n\n%s\n", s.Tree, s.Head, git.InternalAuthorAt(time.Now()), message)
	tag, err := g.Feed(content).Output(ctx, "mktag")
	if err != nil {
		return "", fmt.Errorf("make a checkpoint: %w", err)
	}
	commands := []string{
		"create " + s.checkpointRef(last.Number+1) + " " + tag,
		"update " + s.headRef(s.Head) + " " + s.Head,
	}
	if len(all) >= maxCheckpoints {
		commands = append(commands, s.commandsToDropOldest(all)...)
	}
	if err := g.UpdateRefs(ctx, "fl: checkpoint", commands...); err != nil {
		return "", fmt.Errorf("pin a checkpoint: %w", err)
	}
	return last.Tree, nil
}

// commandsToDropOldest returns the ref updates that delete the first checkpoint, and its HEAD's ref if no other needs that.
func (s *Snapshot) commandsToDropOldest(all []Checkpoint) []string {
	oldest := all[0]
	commands := []string{"delete " + s.checkpointRef(oldest.Number)}
	headIsShared := oldest.Head == s.Head || slices.ContainsFunc(all[1:], func(c Checkpoint) bool { return c.Head == oldest.Head })
	if !headIsShared {
		commands = append(commands, "delete "+s.headRef(oldest.Head))
	}
	return commands
}
