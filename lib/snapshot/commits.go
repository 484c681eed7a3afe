package snapshot

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"fl/lib/git"
)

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

// IsMerge reports whether the commit has several parents.
func (c Commit) IsMerge() bool { return len(c.Parents) > 1 }

// Commits returns the commits that a merge would bring, newest first.
func (s *Snapshot) Commits(ctx context.Context) ([]Commit, error) {
	if s.Tip == "" {
		return nil, s.errNoTarget()
	}
	return listCommits(ctx, s.Repo, s.newCommits()...)
}

func listCommits(ctx context.Context, repo *git.Repo, revisions ...string) ([]Commit, error) {
	const (
		format     = "%H%x00%an%x00%aI%x00%s%x00%B%x00%ae%x00%T%x00%P%x00"
		fieldCount = 8
	)
	args := []string{"rev-list", "--topo-order", "--no-commit-header", "--encoding=UTF-8", "--format=" + format}
	out, err := repo.Git().Output(ctx, append(args, revisions...)...)
	if err != nil {
		return nil, fmt.Errorf("list the commits: %w", err)
	}
	commits := []Commit{}
	for fields := range slices.Chunk(strings.Split(out, "\x00"), fieldCount) {
		if len(fields) < fieldCount { // what follows the last NUL
			break
		}
		when, _ := time.Parse(time.RFC3339, fields[2]) // a commit with a broken date is listed all the same
		commits = append(commits, Commit{
			Commit:  strings.TrimSpace(fields[0]),
			Author:  fields[1],
			Time:    when,
			Subject: fields[3],
			Message: strings.TrimSpace(fields[4]),
			Email:   fields[5],
			Tree:    fields[6],
			Parents: strings.Fields(fields[7]),
		})
	}
	return commits, nil
}
