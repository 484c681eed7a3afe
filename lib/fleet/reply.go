package fleet

import (
	"fl/lib/state"
	"fl/lib/text"
)

// maxListedReply is the most bytes of a reply that a row has, since streams send every row at each change.
const maxListedReply = 16 << 10

// Reply returns all that the agent said at the end of its last turn. It is "" during a turn, and after one that did not finish.
func (t *Task) Reply() string {
	s := t.Status
	if !t.Recorded || s.State == state.Working || s.LastTurn.Unfinished != "" {
		return ""
	}
	return t.Holder.Store.Reply(t.ID)
}

func (t *Task) addReply(row *Row) {
	reply := t.Reply()
	row.Reply = NullString(state.Abridge(reply, maxListedReply))
	row.ReplyLine = NullString(text.Gist(reply))
}
