package task

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// Slug makes a name of a prompt's first words, in whatever script they are.
func Slug(prompt string) string {
	const most = 32
	words := strings.FieldsFunc(strings.ToLower(strings.NewReplacer("'", "", "’", "").Replace(prompt)), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mn, unicode.Mc) || unicode.Is(unicode.Variation_Selector, r)
	})
	var name []rune
	for _, word := range words {
		if len(name) > 0 {
			if len(name)+1+len([]rune(word)) > most {
				break
			}
			name = append(name, '-')
		}
		name = append(name, []rune(word)...)
	}
	if len(name) == 0 {
		return "task"
	}
	return string(name[:min(len(name), most)])
}

// CheckName returns an error unless a task can have that name.
func CheckName(ctx context.Context, name string) error {
	const maxBytes = 200
	err := git.In("/").Run(ctx, "check-ref-format", git.Heads+name)
	if git.Exited(err, 1) || strings.HasPrefix(name, "-") || name == "HEAD" || name == "@" || len(name) > maxBytes ||
		strings.ContainsFunc(name, unicode.IsControl) {
		return fault.New(fault.Usage, "%q cannot be a branch name", name).Hint("try: --branch %s", Slug(name))
	}
	return err
}

// ClashingBranch returns a branch beside which git could not keep one of that name on every filesystem, or "".
func ClashingBranch(refs git.Refs, name string) string {
	name = strings.ToLower(name)
	for branch := range refs.Tips {
		if other := strings.ToLower(branch); fsutil.Within(name, other) || fsutil.Within(other, name) {
			return branch
		}
	}
	return ""
}

// FindByName returns the task that has that name, in any letter case, or nil.
func FindByName(tasks []*fleet.Task, name string) *fleet.Task {
	return lookup.First(tasks, func(t *fleet.Task) bool { return !t.Removed && strings.EqualFold(t.Name, name) })
}

// FreeName returns name, with a number added if a task or a branch has it.
func FreeName(name string, tasks []*fleet.Task, refs git.Refs) string {
	if parent := ClashingBranch(refs, name); parent != "" && len(parent) < len(name) {
		name = strings.ReplaceAll(name, "/", "-") // no number would free it
	}
	return lookup.Unique(name, func(name string) bool { return FindByName(tasks, name) != nil || ClashingBranch(refs, name) != "" })
}

// TakenPaths returns those of the tasks, and of worktrees that are none. Either may be gone from the disk, and come back.
func TakenPaths(ctx context.Context, repo *git.Repo, tasks []*fleet.Task) (paths []string, err error) {
	for _, t := range tasks {
		if !t.Removed {
			paths = append(paths, t.Path)
		}
	}
	linked, err := repo.Linked(ctx)
	for _, w := range linked {
		paths = append(paths, w.Path)
	}
	return paths, err
}

// FreePath returns where a worktree of that name can go.
func FreePath(dir, name string, taken []string) string {
	entries, _ := fsutil.List(dir) // git reports a folder that cannot be used
	resolved, _ := filepath.EvalSymlinks(dir)
	for _, path := range taken {
		if parent := filepath.Dir(path); parent == dir || parent == resolved {
			entries = append(entries, filepath.Base(path))
		}
	}
	return filepath.Join(dir, lookup.Unique(strings.ReplaceAll(name, "/", "-"), func(name string) bool {
		return slices.ContainsFunc(entries, func(entry string) bool { return strings.EqualFold(entry, name) })
	}))
}
