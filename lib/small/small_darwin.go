package small

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// SearchOnly opens a folder to look names up in it.
const SearchOnly = unix.O_RDONLY

// Clone copies a file to a new name, by reflink where the filesystem can.
func Clone(from, to string, mode fs.FileMode) error {
	if unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil {
		return nil
	}
	return copyFile(from, to, mode, func(int, int) error { return errors.ErrUnsupported })
}
