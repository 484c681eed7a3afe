package task

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/small"
	"fl/lib/state"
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

// clashingBranch returns a branch beside which git could not keep one of that name on every filesystem, or "".
func clashingBranch(refs git.Refs, name string) string {
	name = strings.ToLower(name)
	for branch := range refs.Tips {
		if other := strings.ToLower(branch); small.Within(name, other) || small.Within(other, name) {
			return branch
		}
	}
	return ""
}

// named returns the task that has that name, in any letter case, or nil.
func named(tasks []*fleet.Task, name string) *fleet.Task {
	return small.First(tasks, func(t *fleet.Task) bool { return !t.Removed && strings.EqualFold(t.Name, name) })
}

// freeName returns name, with a number added if a task or a branch has it.
func freeName(name string, tasks []*fleet.Task, refs git.Refs) string {
	if parent := clashingBranch(refs, name); parent != "" && len(parent) < len(name) {
		name = strings.ReplaceAll(name, "/", "-") // no number would free it
	}
	return small.Unique(name, func(name string) bool { return named(tasks, name) != nil || clashingBranch(refs, name) != "" })
}

// takenPaths returns those of the tasks, and of worktrees that are none. Either may be gone from the disk, and come back.
func takenPaths(ctx context.Context, repo *git.Repo, tasks []*fleet.Task) (paths []string, err error) {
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

// freePath returns where a worktree of that name can go.
func freePath(dir, name string, taken []string) string {
	entries, _ := small.List(dir) // git reports a folder that cannot be used
	resolved, _ := filepath.EvalSymlinks(dir)
	for _, path := range taken {
		if parent := filepath.Dir(path); parent == dir || parent == resolved {
			entries = append(entries, filepath.Base(path))
		}
	}
	return filepath.Join(dir, small.Unique(strings.ReplaceAll(name, "/", "-"), func(name string) bool {
		return slices.ContainsFunc(entries, func(entry string) bool { return strings.EqualFold(entry, name) })
	}))
}

// assignPort gives a task that is not among the records a port that no task has, keeping its own if it can.
func assignPort(records *state.Records, t *state.Task) {
	const first, last = 4310, 32767
	taken := map[int]bool{}
	for _, other := range records.Tasks {
		taken[other.Port] = true
	}
	if t.Port != 0 && !taken[t.Port] {
		return
	}
	for t.Port = first; t.Port < last; t.Port++ {
		if taken[t.Port] {
			continue
		}
		listener, err := net.Listen("tcp4", fmt.Sprintf("127.0.0.1:%d", t.Port))
		if err == nil {
			_ = listener.Close()
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			return
		}
	}
}
