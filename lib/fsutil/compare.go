package fsutil

import (
	"bytes"
	"errors"
	"os"
	"syscall"
	"time"
)

// ClockTick is longer than the step of the clock that stamps files.
const ClockTick = 25 * time.Millisecond

// IsTickBefore reports whether a ctime, in nanoseconds, is so old that a write from then on would give the file another.
// A write in the same tick of the filesystem's clock would not.
func IsTickBefore(ctime int64, then time.Time) bool {
	tick := ClockTick
	if IsWholeSeconds(ctime) {
		tick += 2 * time.Second
	}
	return time.Unix(0, ctime).Add(tick).Before(then)
}

// IsWholeSeconds reports whether a ctime may be from a filesystem whose clock ticks once a second, or every other second.
func IsWholeSeconds(ctime int64) bool { return ctime%int64(time.Second) == 0 }

// SameDevice reports whether two paths are on one filesystem.
func SameDevice(a, b string) bool {
	var statA, statB syscall.Stat_t
	if syscall.Stat(a, &statA) != nil || syscall.Stat(b, &statB) != nil {
		return false
	}
	return statA.Dev == statB.Dev
}

// SameMount reports whether a rename could move something from one folder to the other. Two mounts of one filesystem
// have the same device, but Linux refuses a rename between them before it looks for the file.
func SameMount(a, b string) bool {
	if !SameDevice(a, b) {
		return false
	}
	const absent = "/.fl-no-such-file"
	err := syscall.Rename(a+absent, b+absent)
	return !errors.Is(err, syscall.EXDEV)
}

// SameContent reports whether two files are known to hold the same bytes. Files of the same size and time count as
// copies, and are not read. Otherwise large files count as different.
func SameContent(a, b string) bool {
	const maxRead = 16 << 20
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil || infoA.Size() != infoB.Size() {
		return false
	}
	if infoA.ModTime().Equal(infoB.ModTime()) {
		return true
	}
	if infoA.Size() > maxRead {
		return false
	}
	contentA, errA := os.ReadFile(a)
	contentB, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(contentA, contentB)
}
