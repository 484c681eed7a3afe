package state

import (
	"fmt"
	"os"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/text"
)

const replyFile = "reply"

// Reply returns what the task's agent said at the end of its last turn, or "".
func (s Store) Reply(id string) string {
	reply, _ := os.ReadFile(s.TaskFile(id, replyFile)) // there is none until a turn has ended
	return string(reply)
}

// SetReply replaces the task's reply, or with "" clears it.
func (s Store) SetReply(id, reply string) error {
	path := s.TaskFile(id, replyFile)
	if reply == "" {
		return removeIfThere(path)
	}
	if err := fsutil.Replace(path, []byte(reply)); err != nil {
		_ = os.Remove(path) // on a full disk, no reply is better than the one before
		return fmt.Errorf("save the reply: %w", err)
	}
	return nil
}

// Abridge cuts the middle out of a reply of more than about limit bytes. Its opening and its close say the most.
func Abridge(reply string, limit int) string {
	if len(reply) <= limit {
		return reply
	}
	return strings.ToValidUTF8(reply[:limit/2]+"\n\n[…]\n\n"+reply[len(reply)-limit/2:], "")
}

// StateEvent describes a task's change to a status. One that ends a turn has the reply, which must be saved by now.
func (s Store) StateEvent(t *Task, status Status) Event {
	const maxLoggedReply = 2000
	event := NewEvent(t, "state", status.State, status.Message)
	seenToFinish := status.State == Idle && status.TurnEnded.Equal(status.Since) && status.LastTurn.Finished()
	if status.State == Done || seenToFinish {
		reply := s.Reply(t.ID)
		event.Reply, event.ReplyLine = Abridge(reply, maxLoggedReply), text.Gist(reply)
	}
	return event
}
