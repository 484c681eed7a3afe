// Package fsutil reads, writes, copies and compares files. It is quick with the small ones that a listing touches by the hundred.
package fsutil

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

// Read is os.ReadFile in three system calls instead of ten: it does not offer the file to the poller.
func Read(path string) ([]byte, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer syscall.Close(fd)
	var buf [2048]byte
	n, err := syscall.Read(fd, buf[:])
	if err != nil || n == len(buf) { // the file may be longer
		return os.ReadFile(path)
	}
	return slices.Clone(buf[:n]), nil
}

// List returns the sorted names in dir. A dir that does not exist is empty.
func List(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

// ReadJSON reports whether a file could be read into v.
func ReadJSON(path string, v any) bool {
	content, err := Read(path)
	if err != nil {
		return false
	}
	return json.Unmarshal(content, v) == nil
}

// Exists reports whether there is anything at path, even a dangling link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
