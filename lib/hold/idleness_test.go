package hold

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"fl/lib/agent"
	"fl/lib/hold/screen"
	"fl/lib/state"
)

// holderAfter returns the holder of an agent that has finished a turn, and has then been through steps, which commas part.
func holderAfter(t *testing.T, kind, steps string) *holder {
	t.Helper()
	h := bareHolder()
	h.kind = agent.Named(kind)
	h.tracker = newTracker(h.kind, "", state.Turn{}, time.Unix(0, 0))
	for step := range strings.SplitSeq("hook UserPromptSubmit, osc working, hook Stop, osc done, "+steps, ", ") {
		switch verb, rest, _ := strings.Cut(step, " "); verb {
		case "osc":
			h.tracker.report("state=" + rest)
		case "hook":
			event, field, _ := strings.Cut(rest, " ")
			hook, err := agent.ReadHook(strings.NewReader(`{"hook_event_name":"` + event + `"` + field + `}`))
			if err != nil {
				t.Fatal(err)
			}
			h.sleep.hook(hook)
			h.tracker.hook(hook)
		case "key":
			h.noteKey(keyInput(rest, false))
		case "viewer":
			h.viewers = append(h.viewers, &viewer{isTab: strings.HasSuffix(rest, "tab"), focused: rest == "focused tab"})
		case "message":
			h.sleep.requests++
		case "limit":
			h.tracker.meetLimit(agent.TurnFailure{})
		case "guess":
			h.tracker.guessIdle()
		}
	}
	return h
}

func TestWhenAnAgentSleeps(t *testing.T) {
	const sleeps, inUse = "<nil>", "in use"
	for _, c := range []struct{ kind, steps, want string }{
		{kind: "claude", steps: "", want: sleeps},
		{kind: "claude", steps: "osc working, osc idle", want: sleeps},
		{kind: "claude", steps: "osc working", want: inUse},
		{kind: "claude", steps: "osc blocked", want: inUse},
		{kind: "claude", steps: "osc error", want: inUse},
		{kind: "claude", steps: "osc error, limit, osc idle", want: inUse},
		{kind: "claude", steps: "message", want: inUse},
		{kind: "claude", steps: "viewer", want: inUse},
		{kind: "claude", steps: "viewer focused tab", want: inUse},
		{kind: "claude", steps: "viewer tab", want: sleeps},
		{kind: "claude", steps: "guess", want: "does not report"},
		{kind: "claude", steps: "osc clear", want: "does not report"},
		{kind: "claude", steps: "osc working:id=a", want: "background"},
		{kind: "claude", steps: "osc working:id=a, osc clear:id=a", want: sleeps},
		{kind: "claude", steps: `hook Stop ,"background_tasks":[{"id":"a","type":"shell"}]`, want: "background"},
		{kind: "claude", steps: `hook Stop ,"session_crons":[{"id":"a"}]`, want: "schedule"},
		{kind: "claude", steps: `hook Stop ,"session_crons":[{"id":"a"}], hook Stop ,"session_crons":[]`, want: sleeps},
		{kind: "claude", steps: "key enter", want: sleeps},
		{kind: "codex", steps: `hook SubagentStart ,"agent_id":"a"`, want: "background"},
		{kind: "codex", steps: "key enter", want: "changed its conversation"},
		{kind: "codex", steps: "key \x1b[13u", want: "changed its conversation"},
		{kind: "codex", steps: "key enter, hook Stop", want: "changed its conversation"},
		{kind: "codex", steps: "key enter, hook UserPromptSubmit, hook Stop", want: sleeps},
		{kind: "codex", steps: "osc blocked, key enter, osc working, osc done", want: sleeps},
	} {
		idleness := holderAfter(t, c.kind, c.steps).idleness()
		got := fmt.Sprint(idleness.obstacle())
		if !idleness.counts() {
			got = inUse
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s after %q: got %q, want %q", c.kind, c.steps, got, c.want)
		}
	}
}

func TestWakingLeavesTheStateAsItWas(t *testing.T) {
	for _, c := range []struct {
		steps   string
		reports []string // of the new process, of which the first is before it is shown
		want    state.State
	}{
		{steps: "", reports: []string{"idle"}, want: state.Done},
		{steps: "", reports: []string{"idle", "idle:title=YQ"}, want: state.Done},
		{steps: "", reports: []string{"blocked"}, want: state.Waiting},
		{steps: "", reports: []string{"blocked", "idle"}, want: state.Done},
		{steps: "hook UserPromptSubmit, osc working, osc idle", reports: []string{"idle"}, want: state.Idle},
		{steps: "hook UserPromptSubmit, osc working, osc idle", reports: []string{"done"}, want: state.Idle},
	} {
		old := holderAfter(t, "claude", c.steps).tracker
		turn := old.last
		fresh := newTracker(old.kind, "", turn, old.now)
		fresh.report("state=" + c.reports[0])
		woken := old.wokenBy(fresh)
		for _, report := range c.reports[1:] {
			woken.report("state=" + report)
		}
		if got := woken.current().state; got != c.want || woken.last != turn {
			t.Errorf("%+v: it is %s, and its last turn %+v was %+v", c, got, woken.last, turn)
		}
	}
}

func TestKeysWaitForTheInputBox(t *testing.T) {
	h, v := holderAfter(t, "claude", ""), &viewer{}
	h.viewers = []*viewer{v}
	h.sleep.phase = waking
	if got := h.input(v, []byte("a\x1b[I\x1b[<0;1;1M\x1b[?62cb")); got != nil {
		t.Errorf("a waking agent got %q", got)
	}
	h.sleep.phase = awake
	h.tracker.report("state=blocked")
	if got := h.input(v, []byte("\r")); got != nil || h.canReplayKeys() {
		t.Errorf("a dialog that the user has not yet seen got %q, or would get what is held", got)
	}
	h.tracker.now = h.tracker.now.Add(deafTime)
	if got := h.input(v, []byte("1")); string(got) != "1" {
		t.Errorf("after a pause the dialog got %q", got)
	}
	h.tracker.report("state=idle")
	want := [][]byte{[]byte("ab"), []byte("\r")}
	if held := h.sleep.keys.input; !slices.EqualFunc(held, want, slices.Equal) || !h.canReplayKeys() {
		t.Errorf("the input box gets %q, want %q", held, want)
	}
}

func TestTheMouseDoesNotQueueBehindHeldKeys(t *testing.T) {
	h, v := holderAfter(t, "claude", ""), &viewer{}
	h.viewers = []*viewer{v}
	h.holdKeys([]byte("\r"))
	h.input(v, []byte("\x1b[<35;1;1M"))
	if held := h.sleep.keys.input; len(held) != 1 {
		t.Errorf("%q are held, and each would cost a pause", held)
	}
}

func TestAMessageDoesNotJoinKeysThatWereHeld(t *testing.T) {
	h := holderAfter(t, "claude", "")
	h.Store, h.Unfollowed, h.IdleStop = state.Store{Dir: t.TempDir()}, true, time.Hour
	h.typed = make(chan []byte, 8)
	h.alarm = time.AfterFunc(time.Hour, func() { h.locked(func() { h.tracker.tick(h) }) })
	h.tidy = time.AfterFunc(time.Hour, func() {})
	defer h.disk.wait()
	defer h.locked(func() { h.over = true })
	h.screen.Write([]byte("❯ "))
	h.holdKeys([]byte("half"))
	go func() { // an agent that has only just started is slow to draw
		typed := <-h.typed
		time.Sleep(50 * time.Millisecond)
		h.locked(func() {
			h.screen.Write(typed)
			h.tracker.output(h, false)
		})
	}()
	if err := h.send("a message"); err == nil || !strings.Contains(err.Error(), "unsent text") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestASleepersScreenIsPackedAndComesBackTheSame(t *testing.T) {
	for _, output := range []string{"\x1b[?1049h\x1b[32mone\r\n❯ ", strings.Repeat("\x1b[1mline\x1b[m\r\n", 100) + "❯ "} {
		h := bareHolder()
		h.Size, h.sleep.phase = Size{Cols: 80, Rows: 24}, asleep
		h.screen.Write([]byte(output))
		want := h.screen.Styled(screen.HistoryLines)
		h.releaseMemory()
		if h.screen != nil {
			t.Fatalf("%.20q: the emulator was kept", output)
		}
		h.unpackScreen()
		if got := h.screen.Styled(screen.HistoryLines); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
