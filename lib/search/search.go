package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"fl/lib/agent"
	"fl/lib/fleet"
	"fl/lib/ledger"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/text"
)

// Match is a line that was said in a task, in the published JSON.
type Match struct {
	ID      string        `json:"id"`
	Ref     string        `json:"ref"`
	Name    string        `json:"name"`
	Repo    string        `json:"repo"`
	Removed bool          `json:"removed"`
	By      agent.Speaker `json:"by"`
	Text    string        `json:"text"`
}

// Search calls emit with the matches of each task, in the order of the tasks. It reads several at once.
// A transcript that cannot be read does not stop the rest.
func (p *Pattern) Search(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task, emit func([]Match) error) error {
	type result struct {
		said []agent.Said
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	live := f.Store.Live()
	pending := make(chan chan result, 2*runtime.NumCPU())
	go func() {
		defer close(pending)
		for _, t := range tasks {
			done := make(chan result, 1)
			select {
			case pending <- done:
			case <-ctx.Done():
				return
			}
			go func() {
				said, err := p.in(ctx, task.FirstPrompt(f.Store, t.ID), transcriptsOf(f.Store, t, live))
				done <- result{said: said, err: err}
			}()
		}
	}()
	var failures []error
	for _, t := range tasks {
		done := <-pending
		if ctx.Err() != nil {
			return ctx.Err()
		}
		found := <-done
		if found.err != nil {
			failures = append(failures, fmt.Errorf("search the conversations of %s: %w", t.Ref, found.err))
		}
		if err := emit(matchesOf(t, found.said)); err != nil {
			return err
		}
	}
	return errors.Join(append(failures, ctx.Err())...)
}

func matchesOf(t *fleet.Task, said []agent.Said) []Match {
	matches := make([]Match, len(said))
	for i, line := range said {
		matches[i] = Match{ID: t.ID, Ref: t.Ref, Name: t.Name, Repo: t.Repo, Removed: t.Removed, By: line.By, Text: line.Text}
	}
	return matches
}

type transcript struct{ format, path string }

// transcriptsOf returns those of a task's own conversations, oldest first.
func transcriptsOf(store state.Store, t *fleet.Task, live state.Live) (all []transcript) {
	for _, c := range ledger.Load(store, t.ID).Conversations {
		if !c.OfSubagent && c.Transcript != "" {
			all = append(all, transcript{format: c.Format, path: c.Transcript})
		}
	}
	kind := agent.Of(&t.Task)
	current := transcript{format: kind.Format(), path: kind.Transcript(live.Status(t.ID).Conversation)} // the ledger may not have it yet
	if current.path != "" && !slices.Contains(all, current) {
		all = append(all, current)
	}
	return all
}

// in returns the matching lines of a task's first prompt and transcripts.
func (p *Pattern) in(ctx context.Context, prompt string, transcripts []transcript) (matches []agent.Said, err error) {
	inPrompt := map[string]int{} // lines that a transcript is likely to have again
	for line := range strings.SplitSeq(text.Printable(prompt), "\n") {
		if line != "" && p.MatchString(line) {
			matches = append(matches, agent.Said{By: agent.ByUser, Text: line})
			inPrompt[strings.TrimSpace(line)]++
		}
	}
	wantsMore := func() bool {
		isDone := p.FirstOnly && len(matches) > 0
		return !isDone && ctx.Err() == nil
	}
	visit := func(said agent.Said) bool {
		trimmed := strings.TrimSpace(said.Text)
		switch {
		case said.By == agent.ByUser && inPrompt[trimmed] > 0:
			inPrompt[trimmed]--
		case p.MatchString(said.Text):
			matches = append(matches, said)
		}
		return wantsMore()
	}
	var failures []error
	for _, t := range transcripts {
		if !wantsMore() {
			break
		}
		failures = append(failures, p.read(t, visit))
	}
	if p.FirstOnly {
		matches = matches[:min(1, len(matches))]
	}
	return matches, errors.Join(failures...)
}

func (p *Pattern) read(t transcript, visit func(agent.Said) bool) error {
	f, err := os.Open(t.path)
	if errors.Is(err, fs.ErrNotExist) { // agents delete their old ones
		return nil
	}
	if err != nil {
		return err
	}
	defer f.Close()
	return agent.Named(t.format).ReadSaid(f, p.sieve.sift(), visit)
}
