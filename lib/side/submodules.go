package side

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
)

// fillSubmodules brings each submodule to the commit that the tree names: from this machine's stores if one has it, as only
// they do when it is new, and otherwise from its remote.
func (c *Checkout) fillSubmodules(ctx context.Context, parent repository, w *git.Worktree) error {
	g := w.Git().Hookless()
	submodules, err := g.Gitlinks(ctx)
	if err != nil || len(submodules) == 0 {
		return err
	}
	names := submoduleNames(ctx, g)
	for _, submodule := range submodules {
		r := repository{dir: filepath.Join(w.Path, submodule.Path), head: submodule.Object, tree: submodule.Object}
		r.stores = c.storesOf(parent, r.dir, names[submodule.Path])
		isLocal := slices.ContainsFunc(r.stores, func(store string) bool {
			return git.AtStore(store).Run(ctx, "cat-file", "-e", submodule.Object) == nil
		})
		if !isLocal || !isFolder(r.dir) { // nothing of another commit may stay
			if err := fsutil.RemoveTree(r.dir); err != nil {
				return err
			}
			if err := os.MkdirAll(r.dir, 0o777); err != nil {
				return err
			}
		}
		switch {
		case isLocal:
			err = c.fill(ctx, r)
		case !c.Offline && names[submodule.Path] != "":
			err = c.fetchSubmodule(ctx, g, submodule)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Checkout) fetchSubmodule(ctx context.Context, g git.Git, submodule git.Entry) error {
	if g.Run(ctx, "config", "remote.origin.url") != nil { // a relative URL then starts from the user's checkout, and not from here
		if err := g.Run(ctx, "config", "remote.origin.url", c.Repo.Root); err != nil {
			return err
		}
	}
	err := g.Unattended().Literal().Run(ctx, "submodule", "--quiet", "update", "--init", "--recursive", "--force", "--checkout", "--", submodule.Path)
	if err != nil && ctx.Err() == nil {
		return fault.New(fault.CheckFailed, "the submodule %s cannot be brought to %.12s: %w", submodule.Path, submodule.Object, err)
	}
	return err
}

// submoduleNames returns the name of each submodule by its path. One that is never to be checked out has none.
func submoduleNames(ctx context.Context, g git.Git) map[string]string {
	records, _ := g.Records(ctx, "config", "-z", "--blob", ":.gitmodules", "--get-regexp", `^submodule\..*\.path$`) // there need be no such file
	names := map[string]string{}
	for _, record := range records {
		key, path, _ := strings.Cut(record, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		update, _ := g.Output(ctx, "config", "submodule."+name+".update") // neither need be set
		if update == "" {
			update, _ = g.Output(ctx, "config", "--blob", ":.gitmodules", "submodule."+name+".update")
		}
		if filepath.IsLocal(name) && update != "none" {
			names[path] = name
		}
	}
	return names
}

// storesOf returns the git directories on this machine that a submodule has.
func (c *Checkout) storesOf(parent repository, dir, name string) (stores []string) {
	parents := slices.Clone(parent.stores)
	if parent.dir == c.Path && c.Task != nil {
		parents = append(parents, c.Task.GitDir)
	}
	for _, store := range parents {
		if name != "" {
			stores = append(stores, git.SubmoduleStore(store, name))
		}
	}
	stores = append(stores, git.DotGitIn(filepath.Join(c.Repo.Root, dir[len(c.Path):]))) // one that was cloned before it was added
	return slices.DeleteFunc(stores, func(store string) bool { return !git.HasObjects(store) })
}
