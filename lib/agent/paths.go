package agent

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fl/lib/fsutil"
)

// resolved returns a path without symbolic links, if it exists.
func resolved(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

func absoluteFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// covers reports whether an answer about a folder, which may end in a slash, is about dir too.
func covers(folder, dir string) bool { return fsutil.Within(dir, strings.TrimSuffix(folder, "/")) }

// glob returns the paths below a folder that match a pattern. The folder's own name is no pattern.
func glob(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are fl's own
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths
}

// isRegular reports whether a path leads to a plain file. A pipe would keep its reader waiting, and a device may never end.
func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// filesBelow returns the plain files at any depth below a folder whose names have that ending. What cannot be listed is left out.
func filesBelow(dir, ending string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir():
			paths = append(paths, filesBelow(path, ending)...)
		case entry.Type().IsRegular() && strings.HasSuffix(path, ending):
			paths = append(paths, path)
		}
	}
	return paths
}

// dashed returns a path as several agents name the folder of its transcripts.
func dashed(dir string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9':
			return r
		}
		return '-'
	}, dir)
}
