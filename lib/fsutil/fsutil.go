// Package fsutil reads, writes, copies and compares files. It is quick with the small ones that a listing touches by the hundred.
package fsutil

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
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
	if err != nil || n == len(buf) {
		return os.ReadFile(path)
	}
	return slices.Clone(buf[:n]), nil
}

// List returns the sorted names in dir. A dir that does not exist is empty.
func List(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

// Replace swaps in a private file whole, without waiting for the disk: for what a crash makes stale anyway.
// While it is written, its name starts with a dot.
func Replace(path string, content []byte) error {
	return ReplaceFrom(filepath.Dir(path), path, content)
}

// ReplaceFrom is Replace with the writing done in another folder of that filesystem.
func ReplaceFrom(drafts, path string, content []byte) error {
	if err := errors.Join(os.MkdirAll(drafts, 0o700), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	f, err := os.CreateTemp(drafts, ".new")
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// ReadJSON reports whether a file could be read into v.
func ReadJSON(path string, v any) bool {
	content, err := Read(path)
	return err == nil && json.Unmarshal(content, v) == nil
}

// WriteJSON is Replace for a value.
func WriteJSON(path string, v any) error {
	content, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return Replace(path, content)
}

// ClockTick is longer than the step of the clock that stamps files.
const ClockTick = 25 * time.Millisecond

// Exists reports whether there is anything at path, be it a dangling link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// SameDevice reports whether two paths are on one filesystem.
func SameDevice(a, b string) bool {
	var first, second syscall.Stat_t
	return syscall.Stat(a, &first) == nil && syscall.Stat(b, &second) == nil && first.Dev == second.Dev
}

// SameContent reports whether two files hold the same bytes. It reads neither if one is a copy that has kept its time.
func SameContent(a, b string) bool {
	const worthReading = 16 << 20
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	switch {
	case err != nil || otherErr != nil || first.Size() != second.Size():
		return false
	case first.ModTime().Equal(second.ModTime()):
		return true
	case first.Size() > worthReading:
		return false
	}
	ours, err := os.ReadFile(a)
	theirs, otherErr := os.ReadFile(b)
	return err == nil && otherErr == nil && bytes.Equal(ours, theirs)
}

func copyFile(from, to string, mode fs.FileMode, reflink func(source, copy int) error) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if reflink(int(source.Fd()), int(target.Fd())) != nil {
		_, err = io.Copy(target, source)
	}
	return errors.Join(err, target.Close())
}
