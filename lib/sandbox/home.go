package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"fl/lib/agent"
	"fl/lib/fsutil"
)

// An agent must write among its settings, but a hook that it added there would run in every other agent of its kind.
// So it gets a copy of its own, in which only its conversations and its login are the real ones.

// AddSettings lets the box use an agent's settings. The copies are kept below private, from one launch to the next.
func (b *Box) AddSettings(homes []agent.Home, private string) error {
	for i, home := range homes {
		if home.Whole {
			if err := b.addWhole(home, filepath.Join(private, strconv.Itoa(i))); err != nil {
				return fmt.Errorf("share %s with the sandbox: %w", home.Path, err)
			}
			continue
		}
		real, err := filepath.EvalSymlinks(home.Path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = b.addHome(home, real, filepath.Join(private, strconv.Itoa(i)))
		}
		if err != nil {
			return fmt.Errorf("copy %s for the sandbox: %w", home.Path, err)
		}
	}
	return nil
}

// addWhole lets the box write a folder of data, with private folders in place of its scratch ones.
func (b *Box) addWhole(home agent.Home, private string) error {
	if err := os.MkdirAll(home.Path, 0o700); err != nil {
		return err
	}
	real, err := filepath.EvalSymlinks(home.Path)
	if err != nil {
		return err
	}
	b.Paths[real] = Writable
	for _, name := range home.Scratch {
		own := filepath.Join(private, name)
		if err := os.MkdirAll(own, 0o700); err != nil {
			return err
		}
		b.Extra = append(b.Extra, "--bind", own, filepath.Join(real, name))
	}
	return nil
}

func (b *Box) addHome(home agent.Home, real, private string) error {
	b.Extra = append(b.Extra, "--bind", private, real)
	if info, err := os.Stat(real); err != nil || !info.IsDir() {
		return refresh(real, private)
	}
	if err := os.MkdirAll(private, 0o700); err != nil {
		return err
	}
	if home.Conversations != "" {
		if err := os.MkdirAll(filepath.Join(real, home.Conversations), 0o700); err != nil {
			return err
		}
	}
	names, err := fsutil.List(real)
	if err != nil {
		return err
	}
	for _, name := range names {
		path := filepath.Join(real, name)
		switch info, err := os.Stat(path); {
		case err != nil || matchesAny(home.Scratch, name):
		case name == home.Conversations || name == home.Login || matchesAny(home.Shared, name):
			b.Extra = append(b.Extra, "--bind", path, path)
		case info.IsDir():
			b.Extra = append(b.Extra, "--ro-bind", path, path)
		case info.Mode().IsRegular():
			if err := refresh(path, filepath.Join(private, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, name) // the patterns are fl's own
		return matched
	})
}

// refresh copies a file, unless the copy has been written since.
func refresh(from, to string) error {
	source, err := os.Stat(from)
	if err != nil {
		return err
	}
	if copied, err := os.Lstat(to); err == nil && copied.Mode().IsRegular() && copied.ModTime().After(source.ModTime()) {
		return nil
	}
	if err := errors.Join(os.RemoveAll(to), os.MkdirAll(filepath.Dir(to), 0o700)); err != nil { // the sandbox may have left a link there
		return err
	}
	return fsutil.Clone(from, to, source.Mode().Perm())
}
