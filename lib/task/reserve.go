package task

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"fl/lib/small"
	"fl/lib/state"
)

// A removal must write a little before it can free a lot. So the state folder and each repository keep a file
// whose only use is to be deleted when the disk is full.

const reserveSize = 256 << 10

// reserves returns the reserve files that a task's removal may need.
func reserves(store state.Store, t *state.Task) []string {
	files := []string{filepath.Join(store.Dir, "reserve")}
	if !t.Here && small.Exists(t.GitDir) {
		files = append(files, repoOf(t).Private("reserve"))
	}
	return files
}

// keepReserves makes those that are missing, if there is room.
func keepReserves(store state.Store, t *state.Task) {
	for _, file := range reserves(store, t) {
		var disk unix.Statfs_t
		if !small.Exists(file) && unix.Statfs(filepath.Dir(file), &disk) == nil && disk.Bavail*uint64(disk.Bsize) > 2*reserveSize {
			filler := make([]byte, reserveSize)
			_, _ = rand.Read(filler) // zeros take no room on a filesystem that compresses
			_ = small.Replace(file, filler)
		}
	}
}

// restoreReserves makes again those that have been used.
func restoreReserves(store state.Store) {
	records, err := store.Load()
	if err != nil {
		return
	}
	for _, t := range records.Tasks {
		keepReserves(store, t)
	}
}

// makeRoom gives up each reserve whose disk is full.
func makeRoom(store state.Store, t *state.Task) {
	for _, file := range reserves(store, t) {
		if small.Exists(file) && isFull(filepath.Dir(file)) {
			_ = os.Remove(file) // what needs the room says if there is none
		}
	}
}

// isFull tries a write, since neither git's errors nor the free space that is reported show a quota.
func isFull(dir string) bool {
	probe := filepath.Join(dir, ".fl-probe")
	defer os.Remove(probe)
	return dir != "" && small.Exists(dir) && os.WriteFile(probe, make([]byte, 64<<10), 0o600) != nil
}
