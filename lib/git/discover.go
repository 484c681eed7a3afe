package git

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"fl/lib/fsutil"
)

// Discover returns the repository that dir is in and the top of its worktree, which is "" in a bare one.
// Outside any repository it returns nil.
func Discover(ctx context.Context, dir string) (repo *Repo, top string, err error) {
	if common, top := usualLayout(dir); common != "" { // git would add a third to the time of the quick commands
		return &Repo{Root: filepath.Dir(common), Common: common}, top, nil
	}
	// Without a worktree git prints the first two and then fails.
	paths, err := In(dir).Env("LC_ALL=C").Lines(ctx,
		"rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel")
	if len(paths) < 2 {
		if failure, ok := errors.AsType[*Error](err); ok && strings.Contains(failure.Stderr, "not a git repository") {
			return nil, "", nil
		}
		return nil, "", err
	}
	repo = &Repo{Root: paths[0], Common: paths[0]}
	if len(paths) > 2 {
		top = paths[2]
	}
	switch parent := filepath.Dir(repo.Common); {
	case top != "" && paths[1] == repo.Common:
		repo.Root = top
	case filepath.Base(repo.Common) == ".git":
		repo.Root = parent
	default: // a submodule names its checkout; a bare repository has none
		if config, _ := repo.Config(ctx); config["core.worktree"] != "" {
			repo.Root = absolute(repo.Common, config["core.worktree"])
		}
	}
	return repo, top, nil
}

// usualLayout reads what git init and git worktree add leave, by gitrepository-layout(5). It returns "" wherever
// git has more to decide: for another's repository, a bare one, a submodule, an extension, or a limit to the search.
func usualLayout(dir string) (common, top string) {
	top, err := filepath.EvalSymlinks(dir)
	for err == nil && !fsutil.Exists(top+"/.git") {
		parent := filepath.Dir(top)
		if parent == top || fsutil.Exists(top+"/HEAD") || !fsutil.SameDevice(top, parent) || os.Getenv("GIT_CEILING_DIRECTORIES") != "" {
			return "", ""
		}
		top = parent
	}
	gitDir := cmp.Or(Pointer(top), top+"/.git")
	common, unreal := filepath.EvalSymlinks(absolute(gitDir, line(gitDir, "commondir")))
	config := strings.ToLower(line(common, "config")) + "\n"
	if err != nil || unreal != nil || !filepath.IsAbs(top) || filepath.Base(common) != ".git" || common != top+"/.git" && filepath.Dir(gitDir) != common+"/worktrees" ||
		!strings.Contains(config, "\tbare = false\n") || strings.Count(config, "bare") > 1 || strings.Contains(config, "worktree") || strings.Contains(config, "extensions") ||
		!isHead(line(gitDir, "HEAD")) || !allMine(top, top+"/.git", gitDir, common+"/objects", common+"/refs") {
		return "", ""
	}
	return common, top
}

func isHead(content string) bool {
	name, err := hex.DecodeString(content)
	return strings.HasPrefix(content, "ref: refs/") || err == nil && len(name) == 20
}

func allMine(paths ...string) bool {
	for _, path := range paths {
		var st syscall.Stat_t
		if syscall.Lstat(path, &st) != nil || int(st.Uid) != os.Geteuid() {
			return false
		}
	}
	return true
}
