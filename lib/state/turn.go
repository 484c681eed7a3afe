package state

import "encoding/json"

// Cause is why a turn did not finish.
type Cause string

// The causes.
const (
	Interrupted Cause = "interrupted"
	Errored     Cause = "error"
	Limited     Cause = "limit"
)

// Turn is how an agent's last turn ended. The zero Turn is one that finished, or none at all.
// It is handed from one launch to the next, so only a later turn changes it.
type Turn struct {
	Unfinished Cause `json:"unfinished,omitempty"`
	ByUser     bool  `json:"by_user,omitempty"` // the user cut it short
	Guessed    bool  `json:"guessed,omitempty"` // nothing but silence says that it has ended
}

// Finished reports whether the turn is known to have run to its end.
func (t Turn) Finished() bool { return t == Turn{} }

// After returns the last turn once an agent that was in one state has reported another.
func (t Turn) After(was, now State) Turn {
	switch {
	case now == Done:
		return Turn{}
	case now == Failed:
		return Turn{Unfinished: Errored}
	case now == Idle && (was == Working || was == Waiting):
		return Turn{Unfinished: Interrupted, ByUser: true}
	}
	return t
}

// CutShort returns the last turn as it would be if the agent were ended now.
func (s Status) CutShort(byUser bool) Turn {
	onlyResuming := s.State == Starting && s.Prompted
	if s.State.Busy() && !onlyResuming || s.Subagents > 0 {
		return Turn{Unfinished: Interrupted, ByUser: byUser}
	}
	return s.LastTurn
}

// UnmarshalJSON also reads a status of format 1, which has no last turn. Holders that still run write such ones.
func (s *Status) UnmarshalJSON(data []byte) error {
	type plain Status
	stored := struct {
		*plain
		LastTurn     *Turn `json:"last_turn"`
		EndedMidTurn bool  `json:"unfinished"`
	}{plain: (*plain)(s)}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	switch {
	case stored.LastTurn != nil:
		s.LastTurn = *stored.LastTurn
	case stored.EndedMidTurn:
		s.LastTurn = Turn{Unfinished: Interrupted, ByUser: !s.WasRunning}
	case s.State == Failed:
		s.LastTurn = Turn{Unfinished: Errored}
	}
	return nil
}

// Describe says what became of a turn that had this cause.
func (c Cause) Describe() string {
	switch c {
	case Errored:
		return "ended in an error"
	case Limited:
		return "met a usage limit"
	}
	return "was " + string(c)
}
