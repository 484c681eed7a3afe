package review

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"fl/lib/small"
)

// isCache reports whether an ignored folder is one that a tool can fill again.
func isCache(dir string) bool {
	const signature = "Signature: 8a477f597d28d172789f06886806bc55" // of the Cache Directory Tagging Specification
	tag, _ := small.Read(filepath.Join(dir, "CACHEDIR.TAG"))
	return filepath.Base(dir) == "node_modules" || strings.HasPrefix(string(tag), signature)
}

// SearchIgnored walks the ignored folders below root, and returns the repositories and the caches among them.
// It does not look inside either.
func SearchIgnored(root string, ignored []string) (repos, caches []string, err error) {
	for _, top := range ignored {
		if !strings.HasSuffix(top, "/") {
			continue
		}
		err = errors.Join(err, filepath.WalkDir(filepath.Join(root, top), func(path string, entry fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission): // as a container's data folder is
				return nil
			case err != nil || !entry.IsDir():
				return err
			case small.Exists(filepath.Join(path, ".git")):
				repos = append(repos, path[len(root)+1:])
			case isCache(path):
				caches = append(caches, path[len(root)+1:])
			default:
				return nil
			}
			return fs.SkipDir
		}))
	}
	return repos, caches, err
}
