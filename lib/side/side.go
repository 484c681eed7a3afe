// Package side keeps the checkouts in which checks and hooks see a merge, and nothing else.
//
// Each is a repository of its own, made anew for each use, that borrows the objects and settings of the user's. So it can be
// on a branch with the target's name, and what runs in it can commit, stash or clean without touching anything of the user's.
// Its files are reused, so that only what differs is written and dependencies stay installed.
package side

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/lookup"
	"fl/lib/sandbox"
	"fl/lib/state"
)

// Request says what a side checkout is to hold.
type Request struct {
	Repo     *git.Repo
	Settings config.Config // for worktree-dir
	Pool     string        // checkouts of different pools share no files
	Branch   string
	Head     string // the commit that the branch is at
	Tree     string // what is staged, and on disk

	Task      *git.Worktree // whose submodules may have commits that no other has
	Keep      []string      // patterns for more untracked paths that stay from one use to the next
	Offline   bool          // a submodule that would have to be fetched is left empty
	Sandboxed bool          // the tree holds code that must not run outside a sandbox
}

// Checkout is a side checkout, which is the caller's until Close.
type Checkout struct {
	*git.Worktree
	Request
	Close func()

	copiesFile string // lists what ExpectCopies was last given. It is out of a sandbox's reach
}

// Open fills the first checkout of a pool that is free, so nobody waits.
func Open(ctx context.Context, r Request) (*Checkout, error) {
	c := &Checkout{Request: r}
	if err := c.claim(ctx); err != nil {
		return nil, err
	}
	top := repository{dir: c.Path, stores: []string{r.Repo.Common}, branch: r.Branch, head: r.Head, tree: r.Tree}
	err := c.fill(ctx, top)
	if err != nil && ctx.Err() == nil && fault.CodeOf(err) != fault.CheckFailed { // the last use may have left anything
		c.discard()
		err = c.fill(ctx, top)
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("prepare %s: %w", c.Path, err)
	}
	return c, nil
}

func (c *Checkout) claim(ctx context.Context) error {
	folders, err := layout.FoldersOf(c.Repo, c.Settings)
	if err != nil {
		return err
	}
	for n := 1; ; n++ {
		name := fmt.Sprint(c.Pool, "-", n)
		c.Close, err = state.Lock(ctx, c.Repo.Private(name+".lock"), 0)
		if fault.CodeOf(err) == fault.Refused {
			continue
		}
		if err != nil {
			return err
		}
		c.copiesFile = c.Repo.Private(name + ".copies")
		return c.settleAt(ctx, folders.Side(name))
	}
}

// settleAt gives a checkout that has just been claimed its path, or else gives up the claim.
func (c *Checkout) settleAt(ctx context.Context, path string) error {
	if err := layout.MakeRoom(ctx, c.Repo, path); err != nil {
		c.Close()
		return err
	}
	parent := fsutil.RealName(filepath.Dir(path))
	c.Worktree = git.Standalone(filepath.Join(parent, filepath.Base(path)))
	return nil
}

// discard gets the checkout's files out of the way, even those that a container has left to another user.
func (c *Checkout) discard() {
	if fsutil.RemoveTree(c.Path) != nil {
		_ = os.Rename(c.Path, lookup.Unique(c.Path+"-stuck", fsutil.Exists)) // if this fails, so does the next fill
	}
}

// fill makes a repository, and then each of its submodules, hold just what it should.
func (c *Checkout) fill(ctx context.Context, r repository) error {
	w, err := r.create(ctx, !c.Sandboxed)
	if err != nil {
		return err
	}
	if c.Sandboxed {
		sandbox.ConfineFilters(ctx, c.Repo, w)
	}
	if err := checkOut(ctx, w, r.tree); err != nil {
		return err
	}
	if err := c.clean(ctx, w); err != nil {
		return err
	}
	return c.fillSubmodules(ctx, r, w)
}

func checkOut(ctx context.Context, w *git.Worktree, tree string) error {
	g := w.Git().Hookless()
	entries, err := g.Records(ctx, "ls-files", "-z", "-v")
	if err != nil || slices.ContainsFunc(entries, func(entry string) bool { return entry[0] != 'H' }) { // git would pass over a flagged file
		if err := os.RemoveAll(w.IndexFile()); err != nil {
			return err
		}
	}
	return g.Run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
}

// Export copies to the user's repository the objects of a tree that was written here.
// From is the Git by which the checkout may be used, now that other code has run in it.
func (c *Checkout) Export(ctx context.Context, from git.Git, tree string) error {
	var pack strings.Builder
	if err := from.Feed(tree+"\n^"+c.Tree+"\n").Stream(ctx, &pack, "pack-objects", "--quiet", "--revs", "--local", "--stdout"); err != nil {
		return err
	}
	return c.Repo.Git().Feed(pack.String()).Run(ctx, "unpack-objects", "-q", "--strict")
}
