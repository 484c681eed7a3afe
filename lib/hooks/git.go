// Package hooks adds fl's lines to the user's own hook files when asked, and takes them out again.
package hooks

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/google/renameio/v2"

	"fl/lib/fsutil"
)

// Git lists the Git hooks that fl can install.
var Git = []string{"post-commit", "post-merge"}

// Every line that fl adds ends in mark, and a file that it made has header.
const (
	mark   = " # added by fl hooks\n"
	header = "#!/bin/sh\n# Made by fl hooks.\n"
	kept   = ".before-fl" // the suffix of a hook that fl's calls
)

// GitInstalled reports whether the hook at path runs fl.
func GitInstalled(path string) bool {
	content, _ := os.ReadFile(path)
	return strings.Contains(string(content), mark)
}

// InstallGit has the hook at path land the commits of the task that it runs in.
// A shell script gains one line. Any other hook is renamed, and called by fl's.
func InstallGit(path, self string) error {
	if GitInstalled(path) {
		return nil
	}
	program := shellescape.Quote(self)
	line := "! command -v " + program + " >/dev/null || " + program + " merge --committed --keep </dev/null || :" + mark
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), renameio.WriteFile(path, []byte(header+line), 0o755))
	}
	content, _ := os.ReadFile(path)
	shebang := regexp.MustCompile(`^#!.*\b(ba|da|k|z)?sh\b[^\r\n]*\n`).Find(content)
	if err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && shebang != nil {
		return renameio.WriteFile(path, slices.Concat(shebang, []byte(line), content[len(shebang):]), info.Mode().Perm())
	}
	if err != nil || fsutil.Exists(path+kept) {
		return errors.Join(err, &fs.PathError{Op: "keep", Path: path + kept, Err: fs.ErrExist})
	}
	if err := os.Rename(path, path+kept); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(header+`[ ! -x "$0`+kept+`" ] || "$0`+kept+`" "$@"`+mark+line), 0o755)
}

// RemoveGit takes out what InstallGit added, and keeps anything that has been added since.
func RemoveGit(path string) error {
	if !GitInstalled(path) {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	lines := slices.Collect(strings.Lines(string(content)))
	rest := strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.HasSuffix(line, mark) }), "")
	switch {
	case rest == header && fsutil.Exists(path+kept):
		return os.Rename(path+kept, path)
	case rest == header:
		return os.Remove(path)
	}
	rest = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasSuffix(line, mark) && !strings.Contains(line, kept) }), "")
	return renameio.WriteFile(path, []byte(rest), 0o755, renameio.WithExistingPermissions())
}
