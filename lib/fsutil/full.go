package fsutil

import (
	"os"
	"path/filepath"
)

// IsFull reports whether dir exists and cannot take a small file.
// It tries a write, since neither git's errors nor the free space that is reported show a quota.
func IsFull(dir string) bool {
	const probeSize = 64 << 10
	if dir == "" || !Exists(dir) {
		return false
	}
	probe := filepath.Join(dir, ".fl-probe")
	defer os.Remove(probe)
	return os.WriteFile(probe, make([]byte, probeSize), 0o600) != nil
}
