// Package small has what the rest share: above all, quick ways with the small files that a listing touches by the hundred.
package small

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// FromHome expands a leading ~ in a path that no shell has seen.
func FromHome(path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}

// First returns the first item that matches, or the zero value.
func First[T any](items []T, match func(T) bool) (item T) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		item = items[i]
	}
	return item
}

// Set returns items as a set.
func Set[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// Unique returns name, or the first of name-2, name-3 and so on that is not taken.
func Unique(name string, taken func(string) bool) string {
	candidate := name
	for n := 2; taken(candidate); n++ {
		candidate = fmt.Sprintf("%s-%d", name, n)
	}
	return candidate
}

// Within reports whether path is dir or below it.
func Within(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }

// Repoint changes each path in a text that is in the folder from to the same place in the folder to.
// It leaves those in from's git directory, and those that are in to already.
func Repoint(text, from, to string) string {
	const delimiters = " \t\r\n:;,=\"'()[]{}"
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, from)
		if out.WriteString(before); !found {
			return out.String()
		}
		rest := after
		if end := strings.IndexAny(after, delimiters); end >= 0 {
			rest = after[:end]
		}
		word := before[strings.LastIndexAny(before, delimiters)+1:]
		startsPath := strings.Trim(word, "/#!") == "" || len(word) == 2 && word[0] == '-' // as after file://, #! or -I
		if startsPath && Within(from+rest, from) && !Within(from+rest, from+"/.git") && !Within(from+rest, to) {
			out.WriteString(to)
		} else {
			out.WriteString(from)
		}
		text = after
	}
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
