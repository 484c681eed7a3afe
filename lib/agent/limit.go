package agent

import (
	"path/filepath"
	"time"

	"fl/lib/state"
	"fl/lib/text"
)

// usageLimits is how a kind shows that its subscription is used up. A kind that fl cannot tell this of leaves it empty.
type usageLimits struct {
	// read takes the lines of a transcript, last first, and fills in how the last turn failed. It reports whether to go on.
	read func(line []byte, failure *TurnFailure) (goOn bool)

	// These are optional.
	continuesWithin time.Duration              // see Kind.ContinuesWithin
	isMenu          func(screen []string) bool // see Kind.ShowsLimitMenu
}

// TurnFailure is the error in which a turn ended.
type TurnFailure struct {
	Time    time.Time
	Message string
	IsLimit bool      // a usage limit, and not just too many requests at once
	Resets  time.Time // when that limit ends; zero if the agent was not told
}

// TellsLimits reports whether the agent's transcript tells a usage limit from other errors.
func (k Kind) TellsLimits() bool { return k.profile.usageLimits.read != nil }

// ContinuesWithin returns how long after a reset the agent may take to go on by itself, or 0 if it never does.
func (k Kind) ContinuesWithin() time.Duration { return k.profile.usageLimits.continuesWithin }

// ShowsLimitMenu reports whether the agent is asking what to do about a limit. Esc closes that menu, and chooses nothing.
func (k Kind) ShowsLimitMenu(screen []string) bool {
	isMenu := k.profile.usageLimits.isMenu
	return isMenu != nil && isMenu(screen)
}

// LastFailure returns the latest failure near the end of a conversation's transcript. Its time is zero if there is none.
func (k Kind) LastFailure(c state.Conversation) TurnFailure {
	const reach = 4 << 20
	var failure TurnFailure
	_, _ = readBackward(k.locate(c), 0, k.profile.transcripts.markers, func(line []byte, depth int64) bool { // unread, it has none
		return k.profile.usageLimits.read(line, &failure) && depth < reach
	})
	failure.Message = text.Headline(failure.Message, text.MaxMessage)
	return failure
}

// Account names the login that the agent uses. Agents of one account meet a usage limit together.
func (k Kind) Account() string {
	homeUnknown := k.Like != "" && k.Home == "" // a wrapper may choose any login
	if homeUnknown || k.profile.name == "" {
		return k.Name
	}
	return k.profile.name + " " + filepath.Clean(k.homeDir())
}

// fromEpoch returns the time of a count of seconds, of which 0 means that it is unknown.
func fromEpoch(seconds int64) time.Time {
	const year9999 = 253370764800 // JSON has no later time
	if seconds <= 0 || seconds > year9999 {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}
