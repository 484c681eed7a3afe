package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"fl/lib/compose"
	"fl/lib/land"
	"fl/lib/text"
)

// messageForFlag adds the flag that gives each of several tasks a message of its own.
func (c *command) messageForFlag(messages *map[string]string) {
	*messages = map[string]string{}
	c.FlagSet.Func("message-for", "give one task its own message, as `ID=MESSAGE` with the id from --json; may be repeated", func(value string) error {
		id, message, found := strings.Cut(value, "=")
		if !found || id == "" || strings.TrimSpace(message) == "" {
			return errors.New("give a task's id, then = and the message")
		}
		(*messages)[id] = message
		return nil
	})
}

// editMessageFlag adds --edit to a command that has --dry-run, --json and --message-for.
func (c *command) editMessageFlag() {
	c.editing.isMessage = true
	c.editing.notBeside = []string{"dry-run"}
	c.FlagSet.BoolVar(&c.editing.wanted, "edit", false, "change the message in git's editor first; an empty one cancels")
}

// proposal is what a dry run says of one task's message.
type proposal struct {
	ID      string `json:"id"`
	Message string `json:"message"`
}

// editMessagesAndRun has the user edit the messages that a dry run proposes, and then runs the command with them.
// So no lock is held while they write, and the editor is this machine's wherever the tasks are.
func (a *app) editMessagesAndRun(ctx context.Context, c *command, options, parsed []string) error {
	names, err := a.namesToEditFor(ctx, c, len(options) > 0)
	if err != nil {
		return err
	}
	if len(names) == 0 && c.FlagSet.NArg() > 0 { // stdin named none
		return nil
	}
	flags := slices.DeleteFunc(c.flagsBesideEdit(parsed), func(flag string) bool { return flag == "--" })
	command := slices.Concat(options, []string{c.Name}, flags)
	operands := append([]string{"--"}, names...)
	proposals, err := a.propose(ctx, slices.Concat(command, []string{"--dry-run", "--json"}, operands), c.given("resolve"))
	if err != nil {
		return err
	}
	var drafts []compose.Draft
	for _, p := range proposals {
		draft, err := compose.EditMessage(ctx, a.Store, a.Dir, p.Message)
		if err != nil {
			return finishAll(drafts, err)
		}
		drafts = append(drafts, draft)
		command = append(command, "--message-for="+p.ID+"="+strings.TrimLeft(draft.Text, "\r\n"))
	}
	ctx = untilInterrupted(ctx) // only now, since Ctrl+C was the editor's
	return finishAll(drafts, a.runPart(ctx, "", slices.Concat(command, operands), a.stdout))
}

// namesToEditFor settles which tasks are meant, so that the dry run and the command take the same.
func (a *app) namesToEditFor(ctx context.Context, c *command, onHost bool) ([]string, error) {
	args := c.FlagSet.Args()
	if len(args) > 0 {
		return a.names(args)
	}
	if c.given("approved") || c.given("committed") { // these find their own
		return nil, nil
	}
	if !a.interactive() {
		return nil, c.misuse("%s needs the name of a task", c.Name)
	}
	return a.namesToWriteFor(ctx, c, nil, onHost)
}

// propose runs a dry run, and returns its messages. If it fails, and a hand-back could not mend that, it says why.
func (a *app) propose(ctx context.Context, dryRun []string, handsBack bool) ([]proposal, error) {
	var out, said bytes.Buffer
	failure := a.runPartTo(ctx, "", dryRun, &out, &said)
	var proposals []proposal
	_ = json.Unmarshal(out.Bytes(), &proposals) // a command that printed none has failed
	count := len(proposals)
	proposals = slices.DeleteFunc(proposals, func(p proposal) bool { return p.Message == "" })
	mayGoOn := len(proposals) > 0 && (handsBack || count > 1)
	if failure == nil || !mayGoOn { // otherwise the command itself will say it
		_, _ = said.WriteTo(a.stderr)
	}
	if mayGoOn {
		return proposals, nil
	}
	return proposals, failure
}

func finishAll(drafts []compose.Draft, outcome error) error {
	for _, draft := range drafts {
		outcome = draft.Finish(outcome)
	}
	return outcome
}

// printDryRun prints what some merges would do, and their messages. In a pipe those go to stderr, so that a task is one line.
func (a *app) printDryRun(results []land.Result) error {
	lines := a.out.Plan(results)
	for _, r := range results {
		if r.Message == nil {
			continue
		}
		indented := strings.ReplaceAll("\n"+text.Printable(*r.Message), "\n", "\n    ")
		if a.out.Terminal {
			lines = append(lines, "", a.out.Dim("the message for "+text.Printable(r.Name)+":")+indented)
		} else {
			a.note("the message for %s:%s", r.Name, indented)
		}
	}
	return a.print(lines...)
}
