package rebase

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"fl/lib/fault"
	"fl/lib/git"
)

// commit is all of a commit that a rebase keeps.
type commit struct {
	id       string
	tree     string
	parents  []string
	author   string // as git stores it: NAME <EMAIL> SECONDS ZONE. Without one it is the user
	encoding string
	signed   bool
	message  string
}

// readCommits reads commits byte for byte, with one git process.
func readCommits(ctx context.Context, g git.Git, ids []string) ([]commit, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	rest, err := g.Feed(strings.Join(ids, "\n")+"\n").Output(ctx, "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	commits := make([]commit, len(ids))
	for i, id := range ids {
		digits, after, _ := strings.Cut(rest, "\n")
		size, err := strconv.Atoi(digits)
		if err != nil || size > len(after) {
			return nil, fmt.Errorf("git cannot read the commit %.12s", id)
		}
		commits[i] = parseCommit(id, after[:size])
		rest = strings.TrimPrefix(after[size:], "\n")
	}
	return commits, nil
}

func parseCommit(id, content string) commit {
	header, message, _ := strings.Cut(content, "\n\n")
	c := commit{id: id, message: message}
	for line := range strings.SplitSeq(header, "\n") {
		name, value, _ := strings.Cut(line, " ")
		switch name {
		case "tree":
			c.tree = value
		case "parent":
			c.parents = append(c.parents, value)
		case "author":
			c.author = value
		case "encoding":
			c.encoding = value
		case "gpgsig", "gpgsig-sha256":
			c.signed = true
		}
	}
	return c
}

// signingTime bounds a signer that waits for a passphrase which nobody will type.
const signingTime = 2 * time.Minute

// signing makes signers take turns, since each may ask for a passphrase.
var signing sync.Mutex

// Draft is a commit that is yet to be made, with the user as its committer.
type Draft struct {
	Task    string // whose work it is, for an error
	Tree    string
	Parents []string
	Message string
	Signed  bool // even if the user's commits are not
}

// Write makes the commit through g, which may name another author. It is signed if the user's commits are.
func (d Draft) Write(ctx context.Context, repo *git.Repo, g git.Git) (string, error) {
	args := []string{"commit-tree", d.Tree}
	for _, parent := range d.Parents {
		args = append(args, "-p", parent)
	}
	signsAll, err := repo.Enabled(ctx, "commit.gpgsign")
	if err != nil {
		return "", err
	}
	if signsAll || d.Signed {
		args = append(args, "-S")
		signing.Lock()
		defer signing.Unlock()
	}
	limited, cancel := context.WithTimeout(ctx, signingTime)
	defer cancel()
	id, err := g.Feed(d.Message).Output(limited, args...)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("signing took over %v", signingTime)
	}
	if err != nil {
		return "", fault.New(fault.Failed, "the commit for %s failed: %w", d.Task, err).
			Hint("nothing has changed; fix that, and try again")
	}
	return id, nil
}

// MergeSubject returns the subject of a merge commit. It has git's own form, which commit-msg hooks know and let through.
func MergeSubject(from, into string) string { return "Merge branch '" + from + "' into " + into }

// write makes a commit like c. It is signed if c was.
func (j *Job) write(ctx context.Context, c commit) (string, error) {
	d := Draft{Task: j.Branch, Tree: c.tree, Parents: c.parents, Message: c.message, Signed: c.signed}
	return d.Write(ctx, j.Repo, asAuthorOf(j.Repo.Git(), c))
}

// asAuthorOf returns a Git whose commits have the author, the date and the encoding of c.
func asAuthorOf(g git.Git, c commit) git.Git {
	if c.author == "" {
		return g
	}
	name, rest, _ := strings.Cut(c.author, "<")
	email, date, _ := strings.Cut(rest, "> ")
	encoding := c.encoding
	if encoding == "" {
		encoding = "UTF-8"
	}
	return g.Config("i18n.commitEncoding="+encoding).Env("GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_AUTHOR_DATE=@"+date)
}
