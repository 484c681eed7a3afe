package agent

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
)

// blocks are the buffers of readForward. One fits in a processor's cache.
var blocks = sync.Pool{New: func() any { return new([4 * chunk]byte) }}

// readForward calls visit with blocks of whole lines, until it returns false. A last line that has no end yet is left out.
// The result is the number of bytes that were visited.
func readForward(r io.Reader, visit func(lines []byte) bool) (visited int64, err error) {
	block := blocks.Get().(*[4 * chunk]byte)
	defer blocks.Put(block)
	buf := block[:0]
	for {
		if len(buf) == cap(buf) { // one line fills it
			buf = slices.Grow(buf, len(buf))
		}
		unfinished := len(buf)
		n, err := r.Read(buf[unfinished:cap(buf)])
		buf = buf[:unfinished+n]
		if last := bytes.LastIndexByte(buf[unfinished:], '\n'); last >= 0 {
			whole := unfinished + last + 1
			visited += int64(whole)
			if !visit(buf[:whole]) {
				return visited, nil
			}
			buf = buf[:copy(buf, buf[whole:])]
		}
		if errors.Is(err, io.EOF) {
			return visited, nil
		}
		if err != nil {
			return visited, err
		}
	}
}

// hasMarker reports whether a line has any of the markers near either end.
func hasMarker(line []byte, markers []string) bool {
	whole := window{buf: line}
	return whole.marked(0, int64(len(line)), markers)
}
