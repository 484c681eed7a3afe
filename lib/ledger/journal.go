package ledger

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"time"

	"fl/lib/state"
)

// response is one charge. On disk it is seven 64-bit words: the key, the time, and the fields of the usage.
type response struct {
	key   uint64
	time  int64 // in Unix milliseconds
	usage state.Usage
}

const responseSize = 7 * 8

func keyOf(id string) uint64 {
	sum := sha256.Sum256([]byte(id))
	return binary.LittleEndian.Uint64(sum[:])
}

func (r response) appendTo(encoded []byte) []byte {
	var priced int64
	if r.usage.Priced {
		priced = 1
	}
	cost := int64(math.Float64bits(r.usage.Cost))
	for _, word := range []int64{int64(r.key), r.time, r.usage.Input, r.usage.Output, r.usage.Cached, cost, priced} {
		encoded = binary.LittleEndian.AppendUint64(encoded, uint64(word))
	}
	return encoded
}

func decodeResponse(encoded []byte) response {
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(encoded[8*i:]) }
	return response{
		key:  word(0),
		time: int64(word(1)),
		usage: state.Usage{
			Input:  int64(word(2)),
			Output: int64(word(3)),
			Cached: int64(word(4)),
			Cost:   math.Float64frombits(word(5)),
			Priced: word(6) != 0,
		},
	}
}

func (r response) tokens() int64 { return r.usage.Input + r.usage.Output + r.usage.Cached }

// journal is a task's responses. Its file is only appended to, and of two with one key the later counts.
type journal struct {
	path      string
	size      int64 // of the whole responses in the file. A crash may have left part of one more
	responses []response
	index     map[uint64]int
	unsaved   []byte
}

func readJournal(store state.Store, id string) (*journal, error) {
	path := file(store, id, "responses")
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read a task's usage: %w", err)
	}
	count := len(content) / responseSize
	j := &journal{path: path, size: int64(count * responseSize), index: make(map[uint64]int, count)}
	for encoded := range slices.Chunk(content[:j.size], responseSize) {
		j.put(decodeResponse(encoded))
	}
	return j, nil
}

func (j *journal) put(r response) {
	if i, known := j.index[r.key]; known {
		j.responses[i] = r
		return
	}
	j.index[r.key] = len(j.responses)
	j.responses = append(j.responses, r)
}

// add records a response. A later line about a known one counts only if it tells of more, as at the end of a stream.
func (j *journal) add(r response) {
	if i, known := j.index[r.key]; known && j.responses[i].tokens() >= r.tokens() {
		return
	}
	j.put(r)
	j.unsaved = r.appendTo(j.unsaved)
}

// sum adds up the responses from a moment on, and also returns the time of the latest.
func (j *journal) sum(since time.Time) (usage state.Usage, latest time.Time) {
	for _, r := range j.responses {
		when := time.UnixMilli(r.time).UTC()
		if when.Before(since) {
			continue
		}
		usage = usage.Plus(r.usage)
		if when.After(latest) {
			latest = when
		}
	}
	return usage, latest
}

func (j *journal) save() error {
	if len(j.unsaved) == 0 {
		return nil
	}
	f, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, writeErr := f.WriteAt(j.unsaved, j.size)
	closeErr := f.Close()
	return errors.Join(writeErr, closeErr)
}
