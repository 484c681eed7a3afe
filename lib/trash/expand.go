package trash

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/state"
)

// expand writes back, byte for byte, the files that compact deleted.
func expand(ctx context.Context, repo *git.Repo, step *state.Step) error {
	files, err := readStoredList(repo, step)
	if errors.Is(err, fs.ErrNotExist) { // it was never compacted
		return nil
	}
	if err != nil {
		return fmt.Errorf("read the list of compacted files: %w", err)
	}
	root := step.Removal.Trash
	files = slices.DeleteFunc(files, func(file storedFile) bool { return fsutil.Exists(file.pathIn(root)) })
	stream := streamBlobs(ctx, repo, files)
	defer stream.Close()
	blobs := bufio.NewReader(stream)
	for _, file := range files {
		if err := file.writeBack(root, blobs); err != nil {
			return fmt.Errorf("write %s back: %w", file.Path, err)
		}
	}
	return nil
}

func readStoredList(repo *git.Repo, step *state.Step) ([]storedFile, error) {
	list, err := os.ReadFile(storedListFile(repo, step))
	if err != nil {
		return nil, err
	}
	var files []storedFile
	if err := json.Unmarshal(list, &files); err != nil {
		return nil, err
	}
	return files, nil
}

// streamBlobs returns the content of each file in turn: a line with its size, its bytes, and a newline.
func streamBlobs(ctx context.Context, repo *git.Repo, files []storedFile) io.ReadCloser {
	var names strings.Builder
	for _, file := range files {
		names.WriteString(file.Blob + "\n")
	}
	reader, writer := io.Pipe()
	go func() {
		err := repo.Git().Feed(names.String()).Stream(ctx, writer, "cat-file", "--batch=%(objectsize)", "--buffer")
		writer.CloseWithError(err)
	}()
	return reader
}

// writeBack takes the next blob from the stream. The file gets its name only once it is whole.
func (file storedFile) writeBack(root string, blobs *bufio.Reader) error {
	var size int64
	if _, err := fmt.Fscanf(blobs, "%d\n", &size); err != nil {
		return err
	}
	partial := root + ".part"
	if err := writeBytes(partial, blobs, size, file.Mode); err != nil {
		return err
	}
	if _, err := blobs.Discard(len("\n")); err != nil {
		return err
	}
	if err := os.Chtimes(partial, file.Modified, file.Modified); err != nil {
		return err
	}
	return os.Rename(partial, file.pathIn(root))
}

// writeBytes makes a file of the next size bytes, with exactly that mode, whatever the umask.
func writeBytes(path string, from io.Reader, size int64, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := io.CopyN(f, from, size); err != nil {
		return err
	}
	if err := f.Chmod(mode); err != nil {
		return err
	}
	return f.Close()
}
