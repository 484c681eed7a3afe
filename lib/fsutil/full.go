package fsutil

import (
	"os"
	"path/filepath"
)

// IsFull tries a write, since neither git's errors nor the free space that is reported show a quota.
func IsFull(dir string) bool {
	probe := filepath.Join(dir, ".fl-probe")
	defer os.Remove(probe)
	return dir != "" && Exists(dir) && os.WriteFile(probe, make([]byte, 64<<10), 0o600) != nil
}
