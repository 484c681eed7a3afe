package trash

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
	"fl/lib/state"
	"fl/lib/task"
)

// A removal must write a little before it can free a lot. So the state folder and each repository keep a file
// whose only use is to be deleted when the disk is full.

const reserveSize = 256 << 10

// reserves returns the reserve files that a task's removal may need.
func reserves(store state.Store, t *state.Task) []string {
	files := []string{filepath.Join(store.Dir, "reserve")}
	if !t.Here && fsutil.Exists(t.GitDir) {
		files = append(files, task.RepoOf(t).Private("reserve"))
	}
	return files
}

// KeepReserves makes the reserve files for a task that are missing, if there is room.
func KeepReserves(store state.Store, t *state.Task) {
	for _, file := range reserves(store, t) {
		if fsutil.Exists(file) || !hasRoomForReserve(filepath.Dir(file)) {
			continue
		}
		filler := make([]byte, reserveSize)
		_, _ = rand.Read(filler)         // zeros take no room on a filesystem that compresses
		_ = fsutil.Replace(file, filler) // only a removal on a full disk misses it
	}
}

func hasRoomForReserve(dir string) bool {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return false
	}
	return disk.Bavail*uint64(disk.Bsize) > 2*reserveSize
}

// restoreReserves makes again the reserve files that have been used.
func restoreReserves(store state.Store) {
	records, err := store.Load()
	if err != nil {
		return
	}
	for _, t := range records.Tasks {
		KeepReserves(store, t)
	}
}

// makeRoom gives up each reserve whose disk is full.
func makeRoom(store state.Store, t *state.Task) {
	for _, file := range reserves(store, t) {
		if fsutil.Exists(file) && fsutil.IsFull(filepath.Dir(file)) {
			_ = os.Remove(file) // what needs the room says if there is none
		}
	}
}
