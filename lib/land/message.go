package land

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"fl/lib/commitmsg"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/rebase"
	"fl/lib/snapshot"
)

// A message is worked out from a snapshot alone. Nothing here changes a branch or needs a lock.

// sources is what a message is made from.
type sources struct {
	commits []commitmsg.Commit // the task's own, oldest first
	user    commitmsg.Person   // it is known only if there are commits
	said    commitmsg.Said
}

func readSources(ctx context.Context, t *fleet.Task, s *snapshot.Snapshot) (sources, error) {
	commits, err := s.Commits(ctx)
	if err != nil {
		return sources{}, err
	}
	from := sources{said: commitmsg.Said{
		Title:   t.Status.Conversation.Title,
		Prompt:  t.Summary,
		Reply:   t.Reply(),
		Name:    cmp.Or(t.Label, t.Name),
		Files:   s.Uncommitted(),
		Folders: []string{t.Path, t.Repo},
	}}
	for _, c := range slices.Backward(commits) {
		if !c.IsMerge() && c.Author != git.InternalAuthor {
			from.commits = append(from.commits, commitmsg.Commit{Message: c.Message, Author: commitmsg.Person{Name: c.Author, Email: c.Email}})
		}
	}
	if len(from.commits) > 0 {
		from.user, _ = identify(ctx, t.Git)
	}
	return from, nil
}

// identify returns who git would make the author of a commit, and when. If git knows nobody, the commit says so.
func identify(ctx context.Context, repo *git.Repo) (user commitmsg.Person, date string) {
	ident, _ := repo.Git().Output(ctx, "var", "GIT_AUTHOR_IDENT")
	name, rest, _ := strings.Cut(ident, " <")
	email, date, _ := strings.Cut(rest, "> ")
	return commitmsg.Person{Name: name, Email: email}, date
}

// OwnMessage returns a message for all of a task's work, from its commits or else from its agent's title and reply.
func OwnMessage(ctx context.Context, t *fleet.Task, s *snapshot.Snapshot) (string, error) {
	from, err := readSources(ctx, t, s)
	if err != nil {
		return "", err
	}
	return from.squash(), nil
}

// squash returns the message of one commit for all of the work.
func (from sources) squash() string {
	return commitmsg.Squash(from.commits, from.user, from.said.Message())
}

// looseEnds returns the message of a commit of what is uncommitted, on top of the task's own.
func (from sources) looseEnds() string {
	if len(from.commits) == 0 {
		return from.said.Message()
	}
	return commitmsg.Following(from.commits, from.said.Subject())
}

// otherAuthor returns the author of a squash, or nobody if that is the user.
func (from sources) otherAuthor() commitmsg.Person {
	if author := commitmsg.Author(from.commits, from.user); !author.Is(from.user) {
		return author
	}
	return commitmsg.Person{}
}

// wording is the message and the author of the commit that a merge makes.
type wording struct {
	message string
	author  commitmsg.Person // nobody, for the user
}

// word works out the wording of a merge. It asks no model: describe has done that, before any lock was taken.
func (m *merging) word(ctx context.Context, s *snapshot.Snapshot) (wording, error) {
	from, err := readSources(ctx, m.t, s)
	if err != nil {
		return wording{}, err
	}
	chosen := cmp.Or(m.givenMessage(), m.described)
	if !m.NoSquash {
		return wording{message: cmp.Or(chosen, from.squash()), author: from.otherAuthor()}, nil
	}
	diverged, err := m.hasDiverged(ctx, s)
	if err != nil {
		return wording{}, err
	}
	if diverged {
		return wording{message: cmp.Or(chosen, rebase.MergeSubject(m.t.Name, m.t.Target))}, nil
	}
	if !s.Dirty { // only the task's own commits land
		return wording{message: cmp.Or(chosen, from.squash())}, nil
	}
	return wording{message: cmp.Or(chosen, from.looseEnds())}, nil
}

// givenMessage returns the user's own message for the task, or "".
func (m *merging) givenMessage() string {
	given := cmp.Or(m.Messages[m.t.ID], m.Messages[m.t.Ref], m.Message)
	if strings.TrimSpace(given) == "" {
		return ""
	}
	return strings.TrimRight(given, "\n")
}

// hasDiverged reports whether it takes a merge commit to keep the task's commits.
func (m *merging) hasDiverged(ctx context.Context, s *snapshot.Snapshot) (bool, error) {
	if len(s.Inherited()) > 0 { // they are replayed
		return false, nil
	}
	g := m.t.Git.Git()
	ahead, err := g.Contains(ctx, s.Head, s.Tip)
	if err != nil || ahead {
		return false, err
	}
	behind, err := g.Contains(ctx, s.Tip, s.Head)
	return !behind, err
}

// foretellMessage puts in a dry run's result the message that the commit would have.
func (m *merging) foretellMessage(ctx context.Context, s *snapshot.Snapshot) error {
	if err := m.describeSnapshot(ctx, s); err != nil {
		return err
	}
	w, err := m.word(ctx, s)
	if err != nil {
		return err
	}
	m.result.Message = &w.message
	return nil
}
