package dashboard

import (
	"strings"
	"testing"
	"time"
)

func TestPasteIsWholeHoweverItIsSplit(t *testing.T) {
	const input = "a" + pasteStart + "my\rlines" + pasteEnd + "b"
	for cut := range len(input) {
		if cut == 2 { // Esc alone is a key, and cannot wait
			continue
		}
		k := &keyboard{pressed: func() {}}
		keys := string(k.receive([]byte(input[:cut]), time.Now())) + string(k.receive([]byte(input[cut:]), time.Now()))
		if paste := k.takePaste(); keys != "a"+pasteKeyBytes+"b" || paste != "my\nlines" {
			t.Errorf("cut at %d: keys %q, paste %q", cut, keys, paste)
		}
	}
}

func TestKeysWorkAgainAfterAPasteThatNeverEnds(t *testing.T) {
	k := &keyboard{pressed: func() {}}
	now := time.Now()
	k.receive([]byte(pasteStart+"half"), now)
	if keys := k.receive([]byte("q"), now.Add(2*pastePatience)); string(keys) != "q" {
		t.Errorf("got %q", keys)
	}
}

func TestLabelsStandForLongTexts(t *testing.T) {
	in := &input{}
	line := "fix "
	texts := []string{"short", "two\n[text 2: 300 characters]", strings.Repeat("é", 300)}
	for _, text := range texts {
		line += strings.TrimPrefix(in.insert(text, line), "put:")
	}
	if want := "fix short[text 1: 2 lines][text 2: 300 characters]"; line != want {
		t.Errorf("the line is %q, want %q", line, want)
	}
	if got, want := in.expand(line), "fix "+strings.Join(texts, ""); got != want {
		t.Errorf("it stands for %q, want %q", got, want)
	}
}
