package dashboard

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"fl/lib/compose"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/ui"
)

// The question before a merge shows each task's commit message, and the merge is then given those very messages.

// proposal is the messages that a merge would have.
type proposal struct {
	question *question
	ready    bool              // the dry run has ended
	messages map[string]string // by task
	edited   map[string]bool
	tasks    []*fleet.Row
	command  []string // the merge, without its tasks
}

// propose has a dry run fill in a proposal for the question that is up. If that fails, the merge itself says why.
func (d *dashboard) propose(p *proposal) {
	if d.question == nil {
		return
	}
	p.question = d.question
	p.messages = map[string]string{}
	p.edited = map[string]bool{}
	if d.proposal != nil {
		p.keepEdits(d.proposal)
	}
	d.proposal = p
	cmd := d.fleet.Subcommand(os.Environ(), slices.Concat(p.command, []string{"--dry-run", "--json"}, byID(p.tasks...))...)
	cmd.Dir = d.fleet.Dir
	go func() {
		out, _ := cmd.Output() // it prints its results even when it fails
		var results []struct{ ID, Message string }
		_ = json.Unmarshal(out, &results)
		d.locked(func() {
			for _, r := range results {
				if r.Message != "" && !p.edited[r.ID] {
					p.messages[r.ID] = r.Message
				}
			}
			p.ready = true
		})
	}()
}

// keepEdits takes over what the user wrote for a merge that then failed, or that they put off.
func (p *proposal) keepEdits(last *proposal) {
	for _, t := range p.tasks {
		if last.edited[t.ID] {
			p.messages[t.ID] = last.messages[t.ID]
			p.edited[t.ID] = true
		}
	}
}

// proposalAsked returns the proposal that the question on the screen is about, or nil.
func (d *dashboard) proposalAsked() *proposal {
	if d.proposal == nil || d.proposal.question != d.question {
		return nil
	}
	return d.proposal
}

// awaitsProposal reports whether the question cannot be answered yet, since its messages are still to come.
func (d *dashboard) awaitsProposal() bool {
	p := d.proposalAsked()
	return p != nil && !p.ready
}

// flags returns those that give a merge the messages.
func (p *proposal) flags() (flags []string) {
	for _, t := range p.tasks {
		if message := p.messages[t.ID]; message != "" {
			flags = append(flags, "--message-for="+t.ID+"="+message)
		}
	}
	return flags
}

// proposalLines returns the start of one task's message, or the subjects of several.
func (d *dashboard) proposalLines(s ui.Style) string {
	const mostLines = 5
	p := d.proposalAsked()
	if p == nil {
		return ""
	}
	if !p.ready {
		return s.Dim("working out the message…")
	}
	var lines []string
	for _, t := range p.tasks {
		own := slices.DeleteFunc(strings.Split(p.messages[t.ID], "\n"), func(line string) bool { return line == "" })
		if len(p.tasks) > 1 && len(own) > 0 {
			own = []string{t.Ref + ": " + own[0]}
		}
		for _, line := range own {
			lines = append(lines, s.Fit(s.Dim("│ ")+ui.Text(line)))
		}
	}
	if len(lines) > mostLines {
		more := ui.Plural(len(lines)-mostLines+1, "more line")
		lines = append(lines[:mostLines-1], s.Dim("│ and "+more+", which e shows"))
	}
	return strings.Join(lines, "\n")
}

// proposalHints returns the key that edits the messages, if there are any.
func (d *dashboard) proposalHints() []string {
	if p := d.proposalAsked(); p == nil || !p.ready || len(p.messages) == 0 {
		return nil
	}
	return []string{"e", "edit message"}
}

// editProposal opens each message in git's editor. The question stays up.
func (d *dashboard) editProposal() string {
	if d.proposalHints() == nil {
		return ""
	}
	p := d.proposal
	var written map[string]string
	var err error
	return d.leave(&absence{
		run: func() { written, err = editMessages(d.ctx, d.fleet, p) },
		back: func() string {
			for id, message := range written {
				p.messages[id] = message
				p.edited[id] = true
			}
			if fault.CodeOf(err) == fault.Cancelled {
				p.edited = nil
				d.tell("the message is empty, so nothing was merged")
				return d.toList()
			}
			if err != nil {
				d.showError(err)
			}
			return ""
		},
	})
}

// editMessages returns the messages that the user has changed, by task.
func editMessages(ctx context.Context, f *fleet.Fleet, p *proposal) (map[string]string, error) {
	written := map[string]string{}
	for _, t := range p.tasks {
		if p.messages[t.ID] == "" {
			continue
		}
		draft, err := compose.EditMessage(ctx, f.Store, f.Dir, p.messages[t.ID])
		if err != nil {
			return written, err
		}
		if draft.Text != p.messages[t.ID] {
			written[t.ID] = strings.TrimLeft(draft.Text, "\r\n")
		}
		_ = draft.Finish(nil) // it has no failure to add to
	}
	return written, nil
}
