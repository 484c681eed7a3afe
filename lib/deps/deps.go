// Package deps knows the folders that package managers and build tools fill, and copies them between checkouts.
package deps

import (
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fsutil"
)

var usualNames = []string{"node_modules", "bower_components", ".venv", "venv", "vendor"}

// IsInstalled reports whether a folder that git does not track holds installed dependencies.
func IsInstalled(dir string) bool {
	return slices.Contains(usualNames, filepath.Base(dir)) || strings.HasSuffix(dir, "/vendor/bundle") || fsutil.Exists(filepath.Join(dir, "pyvenv.cfg"))
}

// IsTagged reports whether a folder says that it is a cache, by the Cache Directory Tagging Specification.
func IsTagged(dir string) bool {
	const signature = "Signature: 8a477f597d28d172789f06886806bc55"
	tag, _ := fsutil.Read(filepath.Join(dir, "CACHEDIR.TAG"))
	return strings.HasPrefix(string(tag), signature)
}

// IsDisposable reports whether a folder that git ignores can be deleted, since a tool will fill it again.
func IsDisposable(dir string) bool { return filepath.Base(dir) == "node_modules" || IsTagged(dir) }

// IsGenerated reports whether a tool has filled a folder, which need not be one that git ignores.
// A folder named vendor may well be source, so it counts only beside a manifest of a tool that fills one.
func IsGenerated(dir string) bool {
	switch filepath.Base(dir) {
	case "vendor":
		return slices.ContainsFunc([]string{"go.mod", "composer.json", "Gemfile"}, func(manifest string) bool {
			return fsutil.Exists(filepath.Join(filepath.Dir(dir), manifest))
		})
	case "__pycache__":
		return true
	}
	return IsInstalled(dir) || IsTagged(dir)
}
