package dashboard

import (
	"bytes"
	"strings"
	"sync"
	"time"
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"

	// fzf is sent this key in place of a paste, so that the paste keeps its place among the keys.
	pasteKey      = "f11"
	pasteKeyBytes = "\x1b[23~"

	// fzf is sent this key to part the keys that were typed for another program from those that are the dashboard's.
	fenceKey      = "f12"
	fenceKeyBytes = "\x1b[24~"

	pastePatience = 5 * time.Second // after this silence, a paste is taken to have lost its end

	// Keys that are closer together than these are one burst. A key that is held down repeats within the second.
	typingGap = 400 * time.Millisecond
	repeatGap = 700 * time.Millisecond
)

// keyboard sees what the user types before fzf does. It takes out the pastes, and notes when the keys came.
type keyboard struct {
	pressed func() // is called after each input

	mu       sync.Mutex
	heard    time.Time // when input last came
	pending  []byte    // a paste so far, or what may be the start of its opening mark
	pasting  bool
	pastes   []string // those that the dashboard has yet to take
	lastKeys burst
}

// burst is some keys with no pause between them.
type burst struct {
	keys       string // only the first few
	start, end time.Time
	gap        time.Duration // the pause that ends it
}

// over returns when a key would no longer be part of the burst.
func (b burst) over() time.Time { return b.end.Add(b.gap) }

// isOnly reports whether the burst is one key, which may have bounced or been followed by Enter out of habit.
func (b burst) isOnly(key string) bool {
	return strings.HasPrefix(b.keys, key) && strings.Trim(b.keys, key+"\r") == ""
}

// receive takes input from the terminal, and returns what fzf is to get.
func (k *keyboard) receive(input []byte, now time.Time) []byte {
	defer k.pressed()
	k.mu.Lock()
	defer k.mu.Unlock()
	if now.Sub(k.heard) > pastePatience {
		k.pending, k.pasting = nil, false
	}
	k.heard = now
	keys := k.withoutPastes(input)
	if len(keys) == 0 {
		return nil
	}
	k.noteKeys(string(keys), now)
	return bytes.ReplaceAll(keys, []byte(fenceKeyBytes), nil) // only the relay may send a fence
}

// dropPastes forgets the pastes that the dashboard has not taken, whole or begun.
func (k *keyboard) dropPastes() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.pending, k.pasting = nil, false
	k.pastes = nil
}

func (k *keyboard) withoutPastes(input []byte) (keys []byte) {
	k.pending = append(k.pending, input...)
	for {
		mark := pasteStart
		if k.pasting {
			mark = pasteEnd
		}
		before, after, found := bytes.Cut(k.pending, []byte(mark))
		if !found {
			break
		}
		if k.pasting {
			k.pastes = append(k.pastes, string(before))
			before = []byte(pasteKeyBytes)
		}
		keys = append(keys, before...)
		k.pending, k.pasting = after, !k.pasting
	}
	if k.pasting {
		return keys
	}
	whole := len(k.pending) - openMarkLength(k.pending)
	keys = append(keys, k.pending[:whole]...)
	k.pending = k.pending[whole:]
	return keys
}

// openMarkLength returns how much of the mark that starts a paste is at the end of some input. Esc alone is a key.
func openMarkLength(input []byte) int {
	if length := openLength(input, pasteStart); length > 1 {
		return length
	}
	return 0
}

func (k *keyboard) noteKeys(keys string, now time.Time) {
	const kept = 64
	b := &k.lastKeys
	if now.After(b.over()) {
		*b = burst{start: now}
	}
	if len(b.keys) < kept {
		b.keys += keys
	}
	b.end, b.gap = now, typingGap
	if strings.Contains(decidingKeys, keys[len(keys)-1:]) {
		b.gap = repeatGap
	}
}

// latest returns the keys that came last.
func (k *keyboard) latest() burst {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.lastKeys
}

// takePaste returns the oldest paste that has not been taken, with plain line ends, or "".
func (k *keyboard) takePaste() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.pastes) == 0 {
		return ""
	}
	paste := k.pastes[0]
	k.pastes = k.pastes[1:]
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(paste)
}
