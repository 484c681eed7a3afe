package snapshot

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// Log is the commits that a merge would bring, newest first, and the files that are not yet committed.
type Log struct {
	Commits     []Commit
	Uncommitted []string
}

// Log is quicker than a snapshot, since it stores no file.
func (w Work) Log(ctx context.Context) (Log, error) {
	p, err := w.readPositionOnTarget(ctx)
	if err != nil {
		return Log{}, err
	}
	head := p.Head
	var log Log
	var reading errgroup.Group
	reading.Go(func() (err error) {
		log.Uncommitted, err = w.uncommitted(ctx, head)
		return err
	})
	reading.Go(func() (err error) {
		if err := w.completePosition(ctx, &p); err != nil {
			return err
		}
		log.Commits, err = listCommits(ctx, w.Repo, p.newCommits()...)
		return err
	})
	err = reading.Wait()
	return log, err
}

func (w Work) uncommitted(ctx context.Context, head string) ([]string, error) {
	if w.Worktree.Missing() {
		return nil, nil
	}
	scanned, err := w.scan(ctx, head, everything)
	if err != nil {
		return nil, err
	}
	defer scanned.close()
	return scanned.Uncommitted(), nil
}
