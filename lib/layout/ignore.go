package layout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/state"
)

const ignoreFile = ".gitignore"

// ignoreHeader starts an ignore file of fl's. It covers the file itself, and the folders that worktrees leave by.
const ignoreHeader = "# Written by fl, for the checkouts that it keeps here.\n/.gitignore\n/.fl-trash/\n/.dropped-*/\n"

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// ignore has the repository ignore a checkout inside it. The rule goes in the folder above the checkout, and not in
// info/exclude, where it would also hide that path in every task.
func ignore(ctx context.Context, repo *git.Repo, path string) error {
	dir := filepath.Dir(path)
	belowTop := dir != repo.Root && fsutil.Within(dir, repo.Root)
	if !belowTop || fsutil.Within(dir, repo.Common) {
		return nil
	}
	err := git.In(repo.Root).Run(ctx, "check-ignore", "--quiet", "--no-index", "--", path+"/")
	if err == nil {
		return nil
	}
	if !git.Exited(err, 1) {
		return fmt.Errorf("find whether %s is ignored: %w", path, err)
	}

	unlock, err := state.Lock(ctx, repo.Private("ignore.lock"), time.Minute)
	if err != nil {
		return err
	}
	defer unlock()
	file := filepath.Join(dir, ignoreFile)
	rules := "/" + globEscaper.Replace(filepath.Base(path)) + "/\n"
	if !fsutil.Exists(file) {
		return appendRules(file, ignoreHeader+rules)
	}
	if !isOwnIgnoreFile(file) {
		return fault.New(fault.Failed, "%s would show as untracked, and fl does not edit your %s", path, file).
			Hint("ignore the worktrees there, or give worktree-dir a folder of its own")
	}
	return appendRules(file, rules)
}

func appendRules(path, rules string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(rules)
	return errors.Join(err, file.Close())
}

func isOwnIgnoreFile(path string) bool {
	content, _ := os.ReadFile(path) // one that cannot be read is not fl's
	return strings.HasPrefix(string(content), ignoreHeader)
}

// dropLoneIgnoreFile deletes fl's ignore file from a folder that has nothing else.
func dropLoneIgnoreFile(dir string) {
	names, _ := fsutil.List(dir) // a folder that cannot be read stays as it is
	if !slices.Equal(names, []string{ignoreFile}) {
		return
	}
	file := filepath.Join(dir, ignoreFile)
	if isOwnIgnoreFile(file) {
		_ = os.Remove(file) // if it stays, so does its folder
	}
}
