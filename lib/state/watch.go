package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/fsnotify/fsnotify"

	"fl/lib/fsutil"
)

// Watch reports changes to the records, the log and the live folder.
func (s Store) Watch() (*fsnotify.Watcher, error) {
	if err := os.MkdirAll(s.LiveDir(), 0o700); err != nil {
		return nil, err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watch for changes: %w", err)
	}
	for _, dir := range []string{s.Dir, s.LiveDir()} {
		if err := WatchFolder(watcher, dir); err != nil {
			return nil, errors.Join(err, watcher.Close())
		}
	}
	return watcher, nil
}

// Watcher is the part of an fsnotify.Watcher that WatchFolder uses.
type Watcher interface {
	Add(path string) error
	Remove(path string) error
}

// WatchFolder adds a folder whose files come and go. With kqueue, as on macOS, Add lists the folder, and fails half way
// if a file vanishes meanwhile. A second Add would not list it again, so the folder is removed first.
func WatchFolder(w Watcher, dir string) error {
	const tries = 50
	var err error
	for range tries {
		err = w.Add(dir)
		if err == nil {
			return nil
		}
		fileVanished := errors.Is(err, fs.ErrNotExist) && fsutil.Exists(dir)
		if !fileVanished {
			break
		}
		_ = w.Remove(dir) // it may not have been added at all
	}
	return fmt.Errorf("watch %s: %w", dir, err)
}
