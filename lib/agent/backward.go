package agent

import (
	"bytes"
	"io"
	"os"
	"slices"
)

const chunk = 64 << 10

// readBackward calls visit with the lines that start at or after from, last first, until it returns false.
// Depth is how far a line ends from the end of the file. A line without a marker near either end is passed
// over unread, however long. The result is the offset after the last whole line.
func readBackward(path string, from int64, markers []string, visit func(line []byte, depth int64) bool) (int64, error) {
	info, err := os.Stat(path)
	if err != nil || info.Size() == from {
		return from, err
	}
	f, err := os.Open(path)
	if err != nil {
		return from, err
	}
	defer f.Close()
	size := info.Size()
	if from > size { // it was rewritten
		from = 0
	}
	w := window{file: f, buf: make([]byte, 0, min(chunk, size-from))}
	next := int64(-1)
	for end := size; end >= from; {
		start, err := w.lineStart(from, end)
		if err != nil {
			return from, err
		}
		if next < 0 {
			next = start
		}
		if w.marked(start, end, markers) && !visit(w.read(start, end), size-end) {
			break
		}
		end = start - 1
	}
	return next, nil
}

// window is the part of a file that was last read.
type window struct {
	file   io.ReaderAt
	buf    []byte
	offset int64
}

// lineStart returns the start of the line that ends at end, looking no further back than from.
func (w *window) lineStart(from, end int64) (int64, error) {
	for end > from {
		if end <= w.offset || end > w.offset+int64(len(w.buf)) {
			w.offset = max(from, end-chunk)
			w.buf = w.buf[:end-w.offset]
			if _, err := w.file.ReadAt(w.buf, w.offset); err != nil {
				return 0, err
			}
		}
		// IndexByte is vectorised and LastIndexByte is not, which tells on a line of many megabytes.
		if part := w.buf[:end-w.offset]; bytes.IndexByte(part, '\n') >= 0 {
			return w.offset + int64(bytes.LastIndexByte(part, '\n')) + 1, nil
		}
		end = w.offset
	}
	return from, nil
}

func (w *window) read(start, end int64) []byte {
	if start >= w.offset && end <= w.offset+int64(len(w.buf)) {
		return w.buf[start-w.offset : end-w.offset]
	}
	line := make([]byte, end-start)
	n, _ := w.file.ReadAt(line, start) // a short line fails to parse, and is skipped
	return line[:n]
}

func (w *window) marked(start, end int64, markers []string) bool {
	const edge = 4 << 10
	head, tail := w.read(start, min(end, start+edge)), w.read(max(start, end-edge), end)
	return slices.ContainsFunc(markers, func(marker string) bool {
		return bytes.Contains(head, []byte(marker)) || bytes.Contains(tail, []byte(marker))
	})
}
