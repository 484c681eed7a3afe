package snapshot

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// diffFlags are given to every diff, so that no setting of the user's changes what it shows.
var diffFlags = []string{"--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--diff-algorithm=myers"}

// Change is what a diff does to one file.
type Change struct {
	Status  string `json:"status"` // as git's letters: A, M, D, R or T
	Path    string `json:"path"`
	From    string `json:"from,omitempty"` // for a rename
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary"`

	WasProgram bool   `json:"-"` // it was executable
	Result     string // its new mode and blob
}

// Paths returns all that some changes touch, the old names of renamed files too.
func Paths(changes []Change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.Path)
		if c.From != "" {
			paths = append(paths, c.From)
		}
	}
	return paths
}

// parseChanges reads the output of --raw --numstat -z: first every file's raw record, then every file's counts.
func parseChanges(records []string) []Change {
	changes := []Change{}
	next := func() (record string) {
		if len(records) > 0 {
			record, records = records[0], records[1:]
		}
		return record
	}
	for len(records) > 0 && strings.HasPrefix(records[0], ":") {
		fields := strings.Fields(next())
		c := Change{Status: fields[4][:1], Path: next()}
		if c.Status == "R" {
			c.From, c.Path = c.Path, next()
		}
		c.WasProgram, c.Result = fields[0] == ":100755", fields[1]+fields[3]
		changes = append(changes, c)
	}
	byPath := make(map[string]*Change, len(changes))
	for i := range changes {
		byPath[changes[i].Path] = &changes[i]
	}
	for len(records) > 0 {
		fields := strings.SplitN(next(), "\t", 3)
		if fields[2] == "" {
			_, fields[2] = next(), next()
		}
		if c := byPath[fields[2]]; c != nil {
			c.Binary = fields[0] == "-"
			c.Added, _ = strconv.Atoi(fields[0])
			c.Deleted, _ = strconv.Atoi(fields[1])
		}
	}
	return changes
}

func (w Work) ChangesBetween(ctx context.Context, from, to string) ([]Change, error) {
	records, err := w.Repo.Git().Records(ctx, slices.Concat([]string{"diff-tree", "-r", "-z", "--raw", "--numstat"}, diffFlags, []string{from, to})...)
	return parseChanges(records), err
}

// Diff is the difference between two trees of a task's repository.
type Diff struct {
	Work
	From, To  string
	Conflicts []string // if there are any, the diff is of the task's own changes, since no merge can be shown
}

// Diff returns exactly what a merge would bring.
func (s *Snapshot) Diff(ctx context.Context) (Diff, error) {
	m, err := s.Merge(ctx)
	if err != nil || len(m.Conflicts) == 0 {
		return Diff{s.Work, s.Tip, m.Tree, nil}, err
	}
	base, err := s.Base(ctx)
	return Diff{s.Work, base, s.Tree, m.Conflicts}, err
}

// Compare returns the diff to another snapshot. Where both merge into one target it is between the results,
// so that what the target gained between their starts is not taken for a difference.
func (s *Snapshot) Compare(ctx context.Context, other *Snapshot) Diff {
	ours, err := s.Merge(ctx)
	theirs, otherErr := other.Merge(ctx)
	if err != nil || otherErr != nil || s.Tip != other.Tip || len(ours.Conflicts)+len(theirs.Conflicts) > 0 {
		return Diff{Work: s.Work, From: s.Tree, To: other.Tree}
	}
	return Diff{Work: s.Work, From: ours.Tree, To: theirs.Tree}
}

// Changes lists the files.
func (d Diff) Changes(ctx context.Context) ([]Change, error) {
	return d.ChangesBetween(ctx, d.From, d.To)
}

// Write streams the diff in a format of git's, such as --patch or --stat. Uncoloured, it is one that git can apply.
func (d Diff) Write(ctx context.Context, w io.Writer, colour bool, format ...string) error {
	style := "--binary"
	if colour {
		style = "--color=always"
	} else if !slices.Contains(format, "--patch") {
		style = "--color=never"
	}
	args := slices.Concat([]string{"diff-tree", "-r", style}, format, diffFlags)
	if style != "--binary" && d.Repo.HasKeys() { // or an encrypted file would land unread
		args = append(args, "--textconv")
	}
	return d.Repo.Git().Config("core.quotePath=false", "diff.suppressBlankEmpty=false").Stream(ctx, w, append(args, d.From, d.To)...)
}

// Commit is one of a task's commits.
type Commit struct {
	Commit  string    `json:"commit"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
	Subject string    `json:"subject"`
	Message string    `json:"message"`
	Email   string    `json:"-"`
	Tree    string    `json:"-"`
	Parents []string  `json:"-"`
}

// Commits returns the commits that a merge would bring, newest first.
func (s *Snapshot) Commits(ctx context.Context) ([]Commit, error) {
	if s.Tip == "" {
		return nil, s.noTarget()
	}
	out, err := s.Repo.Git().Output(ctx, append([]string{
		"rev-list", "--topo-order", "--no-commit-header", "--encoding=UTF-8", "--format=%H%x00%an%x00%aI%x00%s%x00%B%x00%ae%x00%T%x00%P%x00",
	}, s.newCommits()...)...)
	const fieldCount = 8
	commits := []Commit{}
	for fields := range slices.Chunk(strings.Split(out, "\x00"), fieldCount) {
		if len(fields) == fieldCount {
			when, _ := time.Parse(time.RFC3339, fields[2])
			commits = append(commits, Commit{
				Commit: strings.TrimSpace(fields[0]), Author: fields[1], Time: when, Subject: fields[3], Message: strings.TrimSpace(fields[4]),
				Email: fields[5], Tree: fields[6], Parents: strings.Fields(fields[7]),
			})
		}
	}
	return commits, err
}

// IsMerge reports whether the commit has several parents.
func (c Commit) IsMerge() bool { return len(c.Parents) > 1 }
