package web

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"fl/lib/snapshot"
	"fl/lib/web/api"
)

const maxListings = 64

// listing is the files that a client has been told of.
type listing struct {
	diffs    []snapshot.Diff // one, unless the task has landed several times
	identity snapshot.Identity
	landed   bool // the work is in the target, and has no identity
	files    []listedFile
}

type listedFile struct {
	snapshot.Change
	Images []snapshot.Side `json:"images"` // the sides on which it is an image

	diff *snapshot.Diff
}

func (l *listing) readFiles(ctx context.Context) error {
	l.files = []listedFile{}
	for _, diff := range l.diffs {
		changes, err := diff.Changes(ctx)
		if err != nil {
			return err
		}
		for _, change := range changes {
			l.files = append(l.files, listedFile{Change: change, Images: imageSides(change), diff: &diff})
		}
	}
	return nil
}

// id is the same whenever the same diff is listed, so a client can bring back a listing that the server has forgotten.
func (l listing) id() string {
	subject := fmt.Appendln(nil, l.identity.ID())
	for _, diff := range l.diffs {
		subject = fmt.Appendln(subject, diff.ID, diff.From, diff.To)
	}
	return fmt.Sprintf("%.12x", sha256.Sum256(subject))
}

// listings holds the latest listings, the oldest first.
type listings struct {
	mu  sync.Mutex
	all []listing
}

func (ls *listings) add(added listing) (id string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	id = added.id()
	ls.all = slices.DeleteFunc(ls.all, func(l listing) bool { return l.id() == id })
	if len(ls.all) == maxListings {
		ls.all = slices.Delete(ls.all, 0, 1)
	}
	ls.all = append(ls.all, added)
	return id
}

func (ls *listings) find(id string) (listing, error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.all {
		if l.id() == id {
			return l, nil
		}
	}
	return listing{}, api.Refuse(http.StatusGone, "This diff is out of date; refresh it")
}
