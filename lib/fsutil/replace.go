package fsutil

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Replace swaps in a private file whole, and makes its folder if need be. It does not wait for the disk, so it is
// for what a crash makes stale anyway. While the file is written, its name starts with a dot.
func Replace(path string, content []byte) error {
	return ReplaceFrom(filepath.Dir(path), path, content)
}

// ReplaceFrom is Replace with the writing done in tempDir, which must be on the same filesystem.
func ReplaceFrom(tempDir, path string, content []byte) error {
	if err := os.MkdirAll(tempDir, 0o700); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(tempDir, ".new")
	if err != nil {
		return err
	}
	if err := writeAndRename(temp, content, path); err != nil {
		_ = os.Remove(temp.Name()) // the first error says more
		return err
	}
	return nil
}

func writeAndRename(temp *os.File, content []byte, path string) error {
	_, writeErr := temp.Write(content)
	closeErr := temp.Close()
	if err := errors.Join(writeErr, closeErr); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

// WriteJSON is Replace for a value.
func WriteJSON(path string, v any) error {
	content, err := json.Marshal(v)
	if err != nil {
		return fmt.Errorf("encode %s: %w", path, err)
	}
	return Replace(path, content)
}
