package ledger

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"fl/lib/agent"
	"fl/lib/fsutil"
	"fl/lib/state"
)

// News is what is known of a task besides its transcripts.
type News struct {
	// Opened are the conversations that it has had lately, the current one last.
	Opened []state.Conversation
	// Launch names the run of the agent that has them open. Only a running agent takes a conversation from another task.
	Launch string
	// Reports are what that agent has said of its usage, by conversation.
	Reports map[string]agent.Spend
	// Hurried is for a caller that an agent waits for. It leaves the rest of a long transcript to the next.
	Hurried bool
}

// update is one pass over a task's transcripts.
type update struct {
	*Ledger
	News
	store   state.Store
	task    *state.Task
	kind    agent.Kind
	journal *journal
}

// Update brings a task's ledger up to date, and returns it. When nothing is new, it takes no lock and opens no transcript.
func Update(ctx context.Context, store state.Store, t *state.Task, news News) (*Ledger, error) {
	u := &update{Ledger: Load(store, t.ID), News: news, store: store, task: t, kind: agent.Of(t)}
	u.Opened = slices.DeleteFunc(slices.Clone(news.Opened), func(c state.Conversation) bool {
		return c.ID == "" || u.kind.Format() == ""
	})
	if !u.isDue() {
		return u.Ledger, nil
	}
	saved := u.Ledger
	if err := u.run(ctx); err != nil {
		return saved, fmt.Errorf("count the usage of %s: %w", t.Name, err)
	}
	return u.Ledger, nil
}

func (u *update) isDue() bool {
	if len(u.Reports) > 0 || slices.ContainsFunc(u.Opened, u.isNew) {
		return true
	}
	return slices.ContainsFunc(u.Conversations, func(c *Conversation) bool {
		return u.findLate(c) || len(u.unread(c)) > 0
	})
}

// isNew reports whether the ledger lacks a conversation, or the task's claim on it, or the place of its transcript.
func (u *update) isNew(opened state.Conversation) bool {
	c := u.conversation(opened.ID)
	if c == nil {
		return true
	}
	if u.Launch != "" && c.Launch != u.Launch {
		return true
	}
	if c.Transcript != "" && c.Transcript == opened.Transcript {
		return false
	}
	found := u.kind.Transcript(opened)
	return found != "" && found != c.Transcript
}

// findLate looks for a transcript that had not been written when its conversation was opened, and reports whether it found one.
func (u *update) findLate(c *Conversation) bool {
	const patience = 24 * time.Hour // a conversation that was never spoken to has none
	if c.Transcript != "" || time.Since(time.Unix(c.Opened, 0)) > patience {
		return false
	}
	c.Transcript = u.kind.Transcript(state.Conversation{ID: c.ID})
	return c.Transcript != ""
}

// unread returns a conversation's files that have news for this task.
func (u *update) unread(c *Conversation) []string {
	changed := c.changedFiles()
	if len(changed) == 0 || readOwners(u.store, c.ID).endsInOther(u.task.ID) {
		return nil
	}
	return changed
}

func (u *update) run(ctx context.Context) error {
	patience, most := time.Minute, int64(math.MaxInt64)
	if u.Hurried {
		patience, most = 100*time.Millisecond, 4<<20
	}
	unlock, err := state.Lock(ctx, file(u.store, u.task.ID, "lock"), patience)
	if err != nil {
		return err
	}
	defer unlock()
	u.Ledger = Load(u.store, u.task.ID)
	u.Task = taskOf(u.task)
	u.journal, err = readJournal(u.store, u.task.ID)
	if err != nil {
		return err
	}
	for _, opened := range u.Opened {
		if err := u.open(opened); err != nil {
			return err
		}
	}
	for i := 0; i < len(u.Conversations); i++ { // reading one may add those of its subagents
		if err := u.read(u.Conversations[i], most); err != nil {
			return err
		}
	}
	for id, report := range u.Reports {
		if c := u.conversation(id); c != nil {
			u.takeTotal(c, report, time.Now())
		}
		u.takeWindows(report)
	}
	u.Usage, u.Latest = u.journal.sum(time.Time{})
	if err := u.journal.save(); err != nil { // first, since a crash then only has lines read again
		return err
	}
	return fsutil.WriteJSON(file(u.store, u.task.ID, "json"), u.Ledger)
}

// add returns the ledger's conversation with that id, which it adds if need be.
func (u *update) add(id string) *Conversation {
	if c := u.conversation(id); c != nil {
		return c
	}
	c := &Conversation{ID: id, Format: u.kind.Format(), Opened: time.Now().Unix()}
	u.Conversations = append(u.Conversations, c)
	return c
}

// open records that the task has a conversation, and what the agent's running cost starts from.
func (u *update) open(opened state.Conversation) error {
	isFirst := len(u.Conversations) == 0
	c := u.add(opened.ID)
	if found := u.kind.Transcript(opened); found != "" {
		c.Transcript = found
	}
	if isFirst && u.task.Forked != nil {
		c.Saved = u.kind.SavedTotal(u.forkedTranscript())
		c.Total = c.Saved
	}
	if u.Launch != "" && c.Launch != u.Launch {
		c.Launch = u.Launch
		c.Total = c.Saved // an agent that was killed has forgotten the rest
	}

	had := readOwners(u.store, c.ID)
	takesOver := u.Launch != "" && had.endsInOther(u.task.ID)
	if takesOver {
		c.Saved = u.kind.SavedTotal(c.Transcript)
		c.Total = c.Saved
	}
	if len(had) > 0 && !takesOver {
		return nil
	}
	return fsutil.WriteJSON(ownersFile(u.store, c.ID), append(had.without(u.task.ID), u.task.ID))
}

func (u *update) forkedTranscript() string {
	return u.kind.Transcript(state.Conversation{ID: u.task.Forked.Conversation})
}
