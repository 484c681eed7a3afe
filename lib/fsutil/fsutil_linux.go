package fsutil

import (
	"io/fs"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// SearchOnly opens a folder just to look names up in it, which is cheaper than to read it.
const SearchOnly = unix.O_PATH

// Clone copies a file to a new name, by reflink where the filesystem can.
func Clone(from, to string, mode fs.FileMode) error {
	return copyFile(from, to, mode, func(source, target int) error { return unix.IoctlFileClone(target, source) })
}

// ChangeTime returns when a file was last written, moved or given another mode. No program can set that back.
func ChangeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}
