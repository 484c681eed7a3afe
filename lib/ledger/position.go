package ledger

import (
	"hash/crc32"
	"io"
	"os"
	"strings"

	"fl/lib/agent"
)

// position is how far a transcript has been read.
type position struct {
	Offset   int64  `json:"offset"`
	Size     int64  `json:"size"`     // of the file then, which may have ended in half a line
	Modified int64  `json:"modified"` // in Unix nanoseconds
	Checksum uint32 `json:"checksum"` // of the bytes at the start and before the offset, by which a replaced file is known
}

func checksum(f io.ReaderAt, offset int64) uint32 {
	const edge = 512
	sum := crc32.NewIEEE()
	// What cannot be read gives another sum, so the file is read again.
	_, _ = io.Copy(sum, io.NewSectionReader(f, 0, min(edge, offset)))
	_, _ = io.Copy(sum, io.NewSectionReader(f, max(0, offset-edge), min(edge, offset)))
	return sum.Sum32()
}

func (c *Conversation) kind() agent.Kind { return agent.Named(c.Format) }

// shorten returns the key of Read for one of the conversation's files.
func (c *Conversation) shorten(path string) string {
	return strings.TrimPrefix(path, strings.TrimSuffix(c.Transcript, ".jsonl"))
}

// changedFiles returns the transcripts, its own and its subagents', that are not as they were when they were last read.
func (c *Conversation) changedFiles() (changed []string) {
	if c.Transcript == "" {
		return nil
	}
	for _, path := range append(c.kind().SubagentTranscripts(c.Transcript), c.Transcript) {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() { // what an expired one spent stays in the ledger
			continue
		}
		was := c.Read[c.shorten(path)]
		if was.Size != info.Size() || was.Modified != info.ModTime().UnixNano() {
			changed = append(changed, path)
		}
	}
	return changed
}
