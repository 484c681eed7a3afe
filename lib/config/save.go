package config

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"
)

// Save puts settings in the config file, keeps the rest of it as it is, and makes it private. It returns the path.
func Save(values map[string]string) (string, error) {
	path, err := Path()
	if err != nil {
		return "", err
	}
	linked, _ := filepath.EvalSymlinks(path) // the link may be into the user's dotfiles
	path = cmp.Or(linked, path)
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if _, err := parse(path, old); err != nil {
		return "", err
	}
	added, err := toml.Marshal(values)
	if err != nil {
		return "", err
	}
	content := []byte(string(added) + without(strings.TrimPrefix(string(old), "\ufeff"), slices.Collect(maps.Keys(values))))
	if _, err := parse(path, content); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if err := os.Chmod(path, 0o600); err != nil && old != nil { // the new file takes the old one's mode
		return "", err
	}
	return path, renameio.WriteFile(path, content, 0o600)
}

// without returns a valid config file less some settings. A statement is the fewest lines that parse by themselves.
func without(content string, names []string) string {
	var kept, statement strings.Builder
	inTable := false
	for line := range strings.Lines(content) {
		statement.WriteString(line)
		var values map[string]any
		if toml.Unmarshal([]byte(statement.String()), &values) != nil {
			continue
		}
		inTable = inTable || strings.HasPrefix(strings.TrimSpace(statement.String()), "[")
		if inTable || !slices.ContainsFunc(slices.Collect(maps.Keys(values)), func(key string) bool { return slices.Contains(names, settingName(key)) }) {
			kept.WriteString(statement.String())
		}
		statement.Reset()
	}
	return kept.String()
}
