package ui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/fatih/color"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/layout"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/text"
	"fl/lib/undo"
)

// HowToStart is what an empty fleet says.
const HowToStart = `no tasks yet; start one with: fl spawn "what to do"`

// Name returns a task's ref, with its parent and its label.
func (s Style) Name(t *fleet.Row) string {
	name := s.Bold(Text(t.Ref))
	if t.Parent != "" {
		name += s.Dim(" on " + Text(t.Parent))
	}
	if t.Label != "" {
		name += " " + s.Paint("["+Text(t.Label)+"]", color.FgCyan)
	}
	if t.Archived {
		name += s.Dim(" (archived)")
	}
	return name
}

// Checkout describes where work lands, in one line.
func (s Style) Checkout(c fleet.Checkout) string {
	condition := s.Paint("clean", color.FgGreen)
	if c.Dirty {
		condition = s.Paint("dirty", color.FgYellow)
	}
	line := fmt.Sprintf("%s  %s %s %s", s.Repo(c.Repo, s.Bold(Text(layout.RepoName(c.Repo)))), Text(cmp.Or(c.Branch, "(detached)")), s.Dim(fmt.Sprintf("%.7s", c.Head)), condition)
	if c.Target != c.Branch && c.Target != "" {
		line += "  → " + Text(c.Target)
	}
	return line + "  " + s.Dim(Home(c.Path))
}

// NextStep says what the user would most likely do with a task.
func NextStep(t *fleet.Row) string {
	next := func(format string) string { return fmt.Sprintf(format, shellescape.Quote(Text(t.Ref))) }
	switch stage, s := t.Stage, t.State; {
	case stage == fleet.Missing && t.Removed:
		return next("it has been removed; to bring it back: fl undo %s")
	case stage == fleet.Missing:
		return next("its directory is gone: fl rm %s")
	case stage == fleet.Merging:
		return "nothing: it is being merged"
	case stage == fleet.Queued && s != state.Dormant:
		return next("let it wait, or start it now: fl resume --now %s")
	case t.Question != nil && !TakesYesOrNo(t.Question):
		return next("answer it: fl answer %s CHOICE")
	case t.Question != nil:
		return next("answer it: fl answer %s yes, or no, a number or text")
	case s == state.Waiting:
		return next("answer it: fl attach %s")
	case s == state.Paused:
		return next("it goes on when its usage limit resets: fl wait %s")
	case Was(t) != "":
		return "a reboot or a crash has ended its agent: fl resume --all"
	case s == state.Working || s == state.Starting:
		return next("let it work: fl wait %s")
	case stage == fleet.Verifying:
		return next("let its check run: fl wait %s")
	case t.Stuck && text.EndsWithQuestion(string(t.ReplyLine)):
		return next("its reply asks you something: fl send %s TEXT")
	case t.Stuck:
		return next("say what to do: fl send %[1]s TEXT; or check again: fl check %[1]s")
	case stage == fleet.MergeFailed:
		return next("fix that and merge again, or: fl merge --resolve %s")
	case s == state.Failed:
		return next("see what went wrong: fl peek %s")
	case stage == fleet.Active && t.Unfinished != nil && t.Attachable:
		return next("its last turn did not finish, so have it go on: fl send %s TEXT")
	case stage == fleet.Active && t.Unfinished != nil:
		return next("its last turn did not finish, so have it go on: fl resume %s")
	case stage == fleet.Active && t.Check == state.NotPassed:
		return next("its check has failed, so hand that back: fl merge --resolve %s")
	case stage == fleet.Active && t.Guessed:
		return next("it has gone silent, so see whether it has finished: fl peek %s")
	case stage == fleet.Ready && t.Parent != "":
		return next("review it, and land it with or after its parent: fl diff %s")
	case stage == fleet.Ready && t.Group != "":
		return next("compare: fl ls --group %[1]s; keep only this: fl merge --pick %[1]s")
	case stage == fleet.Ready:
		return next("review it and land it: fl diff %[1]s, fl merge %[1]s")
	case stage == fleet.Merged:
		return next("nothing; to take it back: fl undo %s")
	case !t.Attachable:
		return next("start its agent: fl resume %s")
	case text.EndsWithQuestion(string(t.ReplyLine)):
		return next("its reply asks you something: fl send %s TEXT")
	}
	return next("give it something to do: fl send %s TEXT")
}

// Detail describes one task, with its timeline.
func (s Style) Detail(t *fleet.Row, events []state.Event, suggestions string) []string {
	return s.detail(t, s.questionRows(t.Question), events, suggestions)
}

// DetailBelowQuestion is Detail for a page that has already shown the task's question.
func (s Style) DetailBelowQuestion(t *fleet.Row, events []state.Event, suggestions string) []string {
	return s.detail(t, nil, events, suggestions)
}

func (s Style) detail(t *fleet.Row, question [][]string, events []state.Event, suggestions string) []string {
	var rows [][]string
	add := func(name, value string) {
		if value != "" {
			rows = append(rows, []string{s.Dim(name), value})
		}
	}
	alone := *t
	alone.Parent = "" // which has a line of its own
	add("task", s.Name(&alone))
	add("title", Text(t.Title))
	if s.Terminal {
		add("state", s.State(t.State)+s.Dim(" since "+s.When(t.Since)))
	} else {
		add("state", string(t.State))
	}
	if t.Question == nil || !s.Terminal { // the message only sums up the question
		add("message", Text(t.Message))
	}
	if t.ResumesAt != nil {
		add("resumes", s.When(*t.ResumesAt))
	}
	rows = append(rows, question...)
	add("stage", s.Stage(t.Stage))
	if t.Unfinished != nil {
		add("turn", s.Paint("the last one "+t.Unfinished.Describe(), color.FgYellow))
	}
	name := "error"
	for line := range strings.Lines(string(t.Error)) {
		add(name, s.Paint(Text(strings.TrimSpace(line)), color.FgRed))
		if s.Terminal {
			name = ""
		}
	}
	add("next", NextStep(t))
	add("follow", suggestions)
	add("changes", s.Badges(t, false))
	if t.Review != nil {
		add("held", s.Paint(Text(fault.List(t.Review.Held)), color.FgYellow))
		add("snapshot", t.Review.Snapshot)
	}
	add("conflict", Text(strings.Join(t.Rivals, ", ")))
	if t.Check != "" {
		add("check", Text(t.Check)+", "+Text(t.CheckLog))
	}
	if t.PR != nil {
		add("pr", Text(t.PR.URL))
	}
	add("agent", Text(cmp.Or(t.Command, t.Agent)))
	if t.Asleep {
		add("asleep", "until it is sent a message or attached to")
	}
	if t.StaysAwake != "" {
		add("awake", "because "+Text(t.StaysAwake))
	}
	add("context", Tokens(t.ContextTokens()))
	add("usage", usageOf(t))
	add("branch", Text(t.Branch))
	add("parent", Text(t.Parent))
	add("group", Text(t.Group))
	add("target", Text(t.Target))
	add("path", Text(t.Path))
	lines := Style{Terminal: s.Terminal}.Table(nil, rows) // uncut, since these get copied
	const shown = 15
	rows = nil
	for _, event := range events[max(0, len(events)-shown):] {
		rows = append(rows, []string{s.Dim(s.When(event.Time)), s.Happened(event), Text(event.Message)})
	}
	if len(rows) > 0 {
		lines = append(lines, "")
	}
	return append(lines, s.Table(nil, rows)...)
}

// usageOf sums up what a task has spent, or returns "".
func usageOf(t *fleet.Row) string {
	if t.Usage == nil {
		return ""
	}
	spent := fmt.Sprintf("%s in, %s out, %s cached", shortCount(t.Usage.Input), shortCount(t.Usage.Output), shortCount(t.Usage.Cached))
	if t.Usage.CostUSD != nil {
		spent += fmt.Sprintf(", $%.2f", *t.Usage.CostUSD)
	}
	return spent
}

// Happened names an event: by the new state, if that is all that it is.
func (s Style) Happened(event state.Event) string {
	switch {
	case event.Type != "state":
		return event.Type
	case s.Terminal:
		return s.State(event.State)
	}
	return string(event.State)
}

// When returns a time: for a terminal the local one, with its date unless it is recent.
func (s Style) When(t time.Time) string {
	switch {
	case !s.Terminal:
		return t.UTC().Format(time.RFC3339)
	case time.Since(t).Abs() < 20*time.Hour:
		return t.Local().Format(time.TimeOnly)
	}
	return t.Local().Format("Jan _2 15:04")
}

// Commits returns a line for each commit.
func (s Style) Commits(commits []snapshot.Commit) []string {
	rows := make([][]string, len(commits))
	for i, c := range commits {
		rows[i] = []string{c.Commit, s.When(c.Time), Text(c.Author), Text(c.Subject)}
		if s.Terminal {
			rows[i] = []string{s.Paint(c.Commit[:7], color.FgYellow), s.Dim(Age(c.Time)), Text(c.Subject)}
		}
	}
	return s.Table(nil, rows)
}

// Undone says what an undo did.
func Undone(u undo.Result) string {
	said := fmt.Sprintf("undid the %s of %s", u.What, u.Name)
	if u.Stays != nil {
		said = fmt.Sprintf("the merge of %s stays, because %v", u.Name, u.Stays)
	} else if u.MovedTo != "" {
		said += fmt.Sprintf("; %s is back at %.7s", u.Target, u.MovedTo)
	}
	if u.Rewound {
		said += "; what it held just now is the last checkpoint of: fl rewind " + shellescape.Quote(u.Name)
	}
	if u.Restored != "" {
		said += "; the task is back in " + Home(u.Restored)
	}
	return said
}

// Plan returns the table of a dry run.
func (s Style) Plan(results []land.Result) []string {
	rows := make([][]string, len(results))
	for i, r := range results {
		rows[i] = []string{Text(r.Name), string(r.Outcome), r.Target, Text(strings.Join(r.Files, " "))}
	}
	return s.Table([]string{"NAME", "WOULD BE", "TARGET", "FILES"}, rows)
}

// Outcomes sums up a queue.
func Outcomes(results []land.Result) string {
	var parts []string
	for _, outcome := range []land.Outcome{land.Merged, land.Empty, land.Conflicted, land.CheckFailed, land.Refused, land.Errored} {
		var names []string
		for _, r := range results {
			if r.Outcome == outcome {
				names = append(names, r.Name)
			}
		}
		if len(names) > 0 {
			parts = append(parts, fmt.Sprintf("%d %s (%s)", len(names), outcome, fault.List(names)))
		}
	}
	return strings.Join(parts, "; ")
}
