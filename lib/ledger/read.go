package ledger

import (
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"fl/lib/agent"
	"fl/lib/state"
)

// read counts what a conversation's files have gained, up to about most bytes of each.
func (u *update) read(c *Conversation, most int64) error {
	u.findLate(c)
	unread := u.unread(c)
	if len(unread) == 0 {
		return nil
	}
	others, err := u.countedByOthers(c)
	if err != nil {
		return err
	}
	for _, path := range unread {
		if err := u.readFile(c, path, most, others); err != nil {
			return err
		}
	}
	return nil
}

// countedByOthers returns the keys of responses that earlier owners of a conversation have paid for.
func (u *update) countedByOthers(c *Conversation) (map[uint64]bool, error) {
	keys := map[uint64]bool{}
	for _, id := range readOwners(u.store, c.ID).without(u.task.ID) {
		theirs, err := readJournal(u.store, id)
		if err != nil {
			return nil, err
		}
		for key := range theirs.index {
			keys[key] = true
		}
	}
	return keys, nil
}

// addForked adds the keys of the responses that a fork may have copied. Its parent can go on until the fork's agent starts.
func (u *update) addForked(keys map[uint64]bool) {
	parent, err := os.Open(u.forkedTranscript())
	if err != nil {
		return // their times tell most of them
	}
	defer parent.Close()
	_, _ = u.kind.ReadSpends(parent, math.MaxInt64, func(spend agent.Spend) { keys[keyOf(spend.Response)] = true }) // likewise
}

func (u *update) readFile(c *Conversation, path string, most int64, others map[uint64]bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	was := c.Read[c.shorten(path)]
	from := was.Offset
	if from > info.Size() || checksum(f, from) != was.Checksum {
		from = 0
	}
	isFork := u.task.Forked != nil
	if isFork && from == 0 && path == c.Transcript {
		u.addForked(others)
	}

	when := info.ModTime() // for lines that have no time: that of the last that had one
	n, err := c.kind().ReadSpends(io.NewSectionReader(f, from, info.Size()-from), most, func(spend agent.Spend) {
		if !spend.Time.IsZero() {
			when = spend.Time
		}
		key := keyOf(spend.Response)
		copied := isFork && when.Before(u.task.Created)
		if spend.Usage != (state.Usage{}) && !copied && !others[key] {
			u.journal.add(response{key: key, time: when.UnixMilli(), usage: spend.Usage})
		}
		u.takeRest(c, spend, when)
	})
	if err != nil {
		return err
	}

	now := position{Offset: from + n, Size: info.Size(), Modified: info.ModTime().UnixNano(), Checksum: checksum(f, from+n)}
	if n >= most {
		now.Size = now.Offset // so that the rest is still news
	}
	if c.Read == nil {
		c.Read = map[string]position{}
	}
	c.Read[c.shorten(path)] = now
	return nil
}

// takeRest takes all that a line tells besides a response.
func (u *update) takeRest(c *Conversation, spend agent.Spend, when time.Time) {
	u.takeTotal(c, spend, when)
	if spend.HasTotal {
		c.Saved = spend.Total
	}
	u.takeWindows(spend)
	for _, id := range spend.Subagents {
		u.add(id).OfSubagent = true
	}
}

// takeTotal records by how much a conversation's running cost has grown.
func (u *update) takeTotal(c *Conversation, spend agent.Spend, when time.Time) {
	if !spend.HasTotal || spend.Total <= c.Total {
		return
	}
	key := keyOf(fmt.Sprint(c.ID, " ", c.Launch, " ", spend.Total))
	u.journal.add(response{key: key, time: when.UnixMilli(), usage: state.Usage{Cost: spend.Total - c.Total, Priced: true}})
	c.Total = spend.Total
}

func (u *update) takeWindows(spend agent.Spend) {
	if spend.Windows != (state.Windows{}) {
		u.Windows = spend.Windows
	}
}
