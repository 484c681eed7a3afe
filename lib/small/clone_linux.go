package small

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// Clone copies a file to a new name, by reflink where the filesystem can.
func Clone(from, to string, mode fs.FileMode) error {
	return copyFile(from, to, mode, func(source, copy int) error { return unix.IoctlFileClone(copy, source) })
}
