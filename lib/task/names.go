package task

import (
	"context"
	"strings"
	"unicode"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/lookup"
)

const maxNameBytes = 200

// CheckName returns an error unless a task can have that name.
func CheckName(ctx context.Context, name string) error {
	err := git.In("/").Run(ctx, "check-ref-format", git.Heads+name)
	if git.Exited(err, 1) || isUnusableName(name) {
		return fault.New(fault.Usage, "%q cannot be a branch name", name).Hint("try: --branch %s", Slug(name))
	}
	return err
}

// isUnusableName reports whether a name that may be valid in a ref would be read as something else on a command line,
// or would not do in a file name or on a terminal.
func isUnusableName(name string) bool {
	if strings.HasPrefix(name, "-") || name == "HEAD" || name == "@" {
		return true
	}
	return len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl)
}

// ClashingBranch returns a branch beside which git could not keep one of that name on every filesystem, or "".
// Two branches clash if they differ only in letter case, or if one is a folder of the other.
func ClashingBranch(refs git.Refs, name string) string {
	name = strings.ToLower(name)
	for branch := range refs.Tips {
		other := strings.ToLower(branch)
		if fsutil.Within(name, other) || fsutil.Within(other, name) {
			return branch
		}
	}
	return ""
}

// FindByName returns the task that has that name, in any letter case, or nil. It passes over removed tasks.
func FindByName(tasks []*fleet.Task, name string) *fleet.Task {
	return lookup.First(tasks, func(t *fleet.Task) bool { return !t.Removed && strings.EqualFold(t.Name, name) })
}

// FreeName returns name, with a number added if a task or a branch has it.
func FreeName(name string, tasks []*fleet.Task, refs git.Refs) string {
	return FreeNameUnder(layout.Branches{}, name, tasks, refs)
}

// FreeNameUnder is FreeName for a task whose branch is named by a template. If a branch is in the way of all that the
// template gives, only the name is free.
func FreeNameUnder(branches layout.Branches, name string, tasks []*fleet.Task, refs git.Refs) string {
	clashOf := func(name string) string { return ClashingBranch(refs, branches.For(name)) }
	noNumberFrees := func(name string) bool {
		clash := clashOf(name)
		return clash != "" && clash == clashOf(name+"-2")
	}
	if noNumberFrees(name) {
		name = strings.ReplaceAll(name, "/", "-")
	}
	blocked := noNumberFrees(name)
	return lookup.Unique(name, func(candidate string) bool {
		if FindByName(tasks, candidate) != nil || refs.Tips[candidate] != "" { // --base takes either
			return true
		}
		return !blocked && clashOf(candidate) != ""
	})
}
