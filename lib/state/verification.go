package state

import (
	"time"

	"fl/lib/proc"
)

// Verdict is what has come of verifying a turn. It is "" until something has.
type Verdict string

// The verdicts.
const (
	Verified   Verdict = "verified"
	HandedBack Verdict = "handed-back"
	Stuck      Verdict = "stuck"
	Skipped    Verdict = "skipped" // there was nothing to verify, or something else took over
)

// Verification is the verifying of one turn's work.
type Verification struct {
	Turn     time.Time `json:"turn"` // when the turn ended
	Verifier proc.ID   `json:"verifier,omitzero"`
	Verdict  Verdict   `json:"verdict,omitempty"`
	Tries    int       `json:"tries,omitempty"` // hand-backs since the user's last message
	Tree     string    `json:"tree,omitempty"`  // the work for which the verdict stands, if a later turn leaves it as it is

	Why        string `json:"why,omitempty"` // it is stuck
	Hint       string `json:"hint,omitempty"`
	Conflicted bool   `json:"conflicted,omitempty"`

	// VerifierEnded is set by Load, for an open verification. To ask the process later would miss a verdict saved since.
	VerifierEnded bool `json:"-"`
}

// IsOpen reports whether a verifier that is still running has more to do.
func (v *Verification) IsOpen() bool { return v.Verdict == "" || v.Verdict == HandedBack }

// markEndedVerifiers sets VerifierEnded, and adds to the verifiers that were known to have ended before the records were read.
// The records are current if it adds none.
func (r *Records) markEndedVerifiers(ended map[proc.ID]bool) (isCurrent bool) {
	isCurrent = true
	for _, t := range r.Tasks {
		v := t.Verification
		if v == nil || !v.IsOpen() || v.Verifier.Alive() {
			continue
		}
		v.VerifierEnded = true
		if v.Verifier.PID != 0 && !ended[v.Verifier] {
			ended[v.Verifier] = true
			isCurrent = false
		}
	}
	return isCurrent
}

// HasFinishedTurn reports whether the agent is at rest after a turn of this launch that ran to its end.
func (s Status) HasFinishedTurn() bool {
	atRest := s.State == Done || s.State == Idle || s.State == Dormant
	return atRest && !s.TurnEnded.IsZero() && s.LastTurn.Finished()
}
