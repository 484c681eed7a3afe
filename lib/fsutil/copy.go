package fsutil

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

// copyFile copies a file to a new name. It tries reflink on the two descriptors first, and copies the bytes if that fails.
func copyFile(from, to string, mode fs.FileMode, reflink func(source, target int) error) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if reflink(int(source.Fd()), int(target.Fd())) == nil {
		return target.Close()
	}
	_, copyErr := io.Copy(target, source)
	closeErr := target.Close()
	return errors.Join(copyErr, closeErr)
}
