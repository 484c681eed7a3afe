package web

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"fl/lib/snapshot"
	"fl/lib/web/api"
)

const maxListings = 64

// listing is a diff whose files a client has been told of.
type listing struct {
	diff     snapshot.Diff
	identity snapshot.Identity
	changes  []snapshot.Change
}

// id is the same whenever the same diff is listed, so a client can bring back a listing that the server has forgotten.
func (l listing) id() string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendln(nil, l.diff.ID, l.diff.From, l.diff.To, l.identity.ID())))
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
