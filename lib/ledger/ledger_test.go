package ledger

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fl/lib/agent"
	"fl/lib/fsutil"
	"fl/lib/state"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

type world struct {
	*testing.T
	store state.Store
	home  string
}

func newWorld(t *testing.T) world {
	return world{T: t, store: state.Store{Dir: t.TempDir()}, home: t.TempDir()}
}

func (w world) task(id string) *state.Task {
	return &state.Task{ID: id, Name: id, Agent: "claude", AgentHome: w.home}
}

func (w world) path(conversation string) string {
	return filepath.Join(w.home, "projects/p", conversation+".jsonl")
}

func (w world) write(conversation string, lines ...string) {
	if err := fsutil.Replace(w.path(conversation), []byte(strings.Join(lines, ""))); err != nil {
		w.Fatal(err)
	}
}

func answer(id string, hour, output int) string {
	const line = `{"message":{"id":%q,"usage":{"output_tokens":%d}},"type":"assistant","timestamp":%q}` + "\n"
	return fmt.Sprintf(line, id, output, noon.Add(time.Duration(hour)*time.Hour).Format(time.RFC3339))
}

func savedCost(total float64) string {
	return fmt.Sprintf(`{"type":"cost-state","totalCostUSD":%v}`+"\n", total)
}

func in(conversation, launch string) News {
	return News{Opened: []state.Conversation{{ID: conversation}}, Launch: launch}
}

func reporting(conversation, launch string, total float64) News {
	news := in(conversation, launch)
	news.Reports = map[string]agent.Spend{conversation: {Total: total, HasTotal: true}}
	return news
}

func (w world) expect(t *state.Task, news News, output int64, cost float64) *Ledger {
	w.Helper()
	l, err := Update(w.Context(), w.store, t, news)
	if err != nil {
		w.Fatal(err)
	}
	if l.Usage.Output != output || math.Abs(l.Usage.Cost-cost) > 1e-9 {
		w.Fatalf("%s has spent %d and $%v, want %d and $%v", t.Name, l.Usage.Output, l.Usage.Cost, output, cost)
	}
	return l
}

func TestEachResponseCountsOnce(t *testing.T) {
	w := newWorld(t)
	a, news := w.task("a"), in("one", "")
	first := answer("m1", 0, 1) + answer("m1", 0, 10) + answer("m1", 0, 10)
	second := answer("m2", 2, 200)
	w.write("one", first, strings.TrimSuffix(second, "\n"))
	w.expect(a, news, 10, 0)
	w.write("one", first, second, strings.Repeat("x", 1<<20), "\n", first)
	w.expect(a, news, 210, 0)
	w.write("one", answer("m3", 3, 3000)) // truncated
	w.expect(a, news, 3210, 0)
	w.write("one", answer("m4", 4, 4000), second) // replaced by a longer one
	w.expect(a, news, 7210, 0)
	w.write("one/subagents/agent-1", answer("m5", 5, 50000))
	w.expect(a, news, 57210, 0)

	if err := os.RemoveAll(w.home); err != nil {
		t.Fatal(err)
	}
	recent, err := w.expect(a, news, 57210, 0).Since(w.store, noon.Add(4*time.Hour))
	if err != nil || recent.Output != 54000 {
		t.Errorf("since 16:00 it has spent %d (%v), want 54000", recent.Output, err)
	}
}

func TestOnlyWhatWasAppendedIsRead(t *testing.T) {
	w := newWorld(t)
	padding := strings.Repeat("x", 2000) + "\n"
	w.write("one", padding, answer("m1", 0, 1), padding)
	w.expect(w.task("a"), in("one", ""), 1, 0)
	w.write("one", padding, answer("m1", 0, 9), padding, answer("m2", 0, 20))
	w.expect(w.task("a"), in("one", ""), 21, 0)
}

func TestAHurriedUpdateLeavesTheRest(t *testing.T) {
	w := newWorld(t)
	w.write("one", answer("m1", 0, 1), strings.Repeat(strings.Repeat("x", 1023)+"\n", 6<<10), answer("m2", 0, 20))
	news := in("one", "first")
	news.Hurried = true
	w.expect(w.task("a"), news, 1, 0)
	w.expect(w.task("a"), news, 21, 0)
}

func TestCostAfterAKill(t *testing.T) {
	w := newWorld(t)
	a := w.task("a")
	w.write("one", savedCost(1))
	w.expect(a, in("one", "first"), 0, 1)
	w.expect(a, reporting("one", "second", 5), 0, 5)
	w.expect(a, reporting("one", "third", 2), 0, 6) // it went on from 1
	w.write("one", savedCost(1), savedCost(2), savedCost(2))
	w.expect(a, in("one", ""), 0, 6)
}

func TestAForkCountsWhatItAdds(t *testing.T) {
	w := newWorld(t)
	fork := w.task("fork")
	fork.Forked, fork.Created = &state.Fork{Conversation: "one"}, noon.Add(time.Minute)
	copied := answer("m1", 0, 1) + answer("m2", 1, 20) // the second came while the fork was being set up
	w.write("one", copied, savedCost(3))
	w.write("two", copied, answer("m3", 2, 300), savedCost(4))
	w.expect(fork, in("two", "first"), 300, 1)
}

func TestAConversationMovesBetweenTasks(t *testing.T) {
	w := newWorld(t)
	a, b := w.task("a"), w.task("b")
	first, second := answer("m1", 0, 1)+savedCost(1), answer("m2", 1, 20)+savedCost(3)
	w.write("one", first)
	w.expect(a, in("one", "first"), 1, 1)
	w.expect(b, in("one", "second"), 0, 0)
	w.write("one", first, second)
	w.expect(a, in("one", ""), 1, 1)
	w.expect(b, in("one", ""), 20, 2)
	w.expect(a, in("one", "third"), 1, 1)
	w.write("one", first, second, answer("m3", 2, 300), savedCost(7))
	w.expect(a, in("one", ""), 301, 5)
	w.expect(b, in("one", ""), 20, 2)
}
