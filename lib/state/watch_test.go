package state

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// kqueueLike fails its first Adds as fsnotify does on macOS, when a file vanishes from the folder that it lists.
type kqueueLike struct {
	failures int
	calls    []string
}

func (w *kqueueLike) Add(path string) error {
	w.calls = append(w.calls, "add")
	if w.failures == 0 {
		return nil
	}
	w.failures--
	return fmt.Errorf("%q: %w", path+"/draft", fs.ErrNotExist)
}

func (w *kqueueLike) Remove(string) error {
	w.calls = append(w.calls, "remove")
	return nil
}

func TestAFileThatVanishesDoesNotEndAWatch(t *testing.T) {
	w := &kqueueLike{failures: 2}
	err := WatchFolder(w, t.TempDir())
	if calls := strings.Join(w.calls, " "); err != nil || calls != "add remove add remove add" {
		t.Errorf("got %v, after: %s", err, calls)
	}
}

func TestAFolderThatIsGoneIsAnError(t *testing.T) {
	w := &kqueueLike{failures: 2}
	if err := WatchFolder(w, filepath.Join(t.TempDir(), "gone")); err == nil || len(w.calls) != 1 {
		t.Errorf("got %v, after: %s", err, w.calls)
	}
}
