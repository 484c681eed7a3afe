package hold

import (
	"bytes"
	"os"
	"slices"
	"testing"
	"time"

	"fl/lib/agent"
	"fl/lib/hold/screen"
	"fl/lib/state"
)

func bareHolder() *holder {
	return &holder{tracker: newTracker(agent.Kind{}, "", state.Turn{}, time.Now()), screen: screen.New(80, 24)}
}

func TestOnlyTheTopLevelAgentChangesTheConversation(t *testing.T) {
	h := bareHolder()
	for _, step := range []struct {
		hook agent.Hook
		want string
	}{
		{agent.Hook{Conversation: "first", Reporter: os.Getpid()}, "first"},
		{agent.Hook{Conversation: "nested", Reporter: os.Getppid()}, "first"},
		{agent.Hook{Conversation: "child", Subagent: "a", Reporter: os.Getpid()}, "first"},
		{agent.Hook{Conversation: "cleared", Reporter: os.Getpid()}, "cleared"},
	} {
		if h.hook(step.hook); h.next.Conversation.ID != step.want {
			t.Errorf("after %+v: %s", step.hook, h.next.Conversation.ID)
		}
	}
}

func TestOneViewerAnswersQueriesAndAPasteIsWhole(t *testing.T) {
	h, other, owner := bareHolder(), &viewer{}, &viewer{}
	h.viewers = []*viewer{other, owner}
	const replies, paste = "\x1b[?62;22c\x1b[3;4R\x1b]11;rgb:0/0/0\x1b\\", "\x1b[200~a\rb\n\x1b[I\x1b[201~"
	got := []string{string(h.input(other, []byte(replies+"\x1b[O"))), string(h.input(owner, []byte(replies))), string(h.input(other, []byte(paste)))}
	if want := []string{"", replies, paste}; !slices.Equal(got, want) || h.viewers[1] != other {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzReadFrame(f *testing.F) {
	f.Add(frame(frameData, []byte("x")))
	f.Add([]byte("J\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if kind, payload, err := readFrame(bytes.NewReader(data)); err == nil && !bytes.HasPrefix(data, frame(kind, payload)) {
			t.Errorf("read %c %q", kind, payload)
		}
	})
}
