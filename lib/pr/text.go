package pr

import (
	"cmp"
	"context"
	"strings"

	"fl/lib/commitmsg"
	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/land"
)

// Text is what a pull request says.
type Text struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// Message returns the text in the form of a commit message.
func (t Text) Message() string { return strings.TrimSpace(t.Title + "\n\n" + t.Body) }

// Propose returns the text that Open would leave the pull request with. It pushes nothing.
func Propose(ctx context.Context, f *fleet.Fleet, t *fleet.Task, options Options) (Text, error) {
	if err := needGH(); err != nil {
		return Text{}, err
	}
	o := &opening{Options: options, f: f, t: t}
	if err := o.read(ctx); err != nil {
		return Text{}, err
	}
	if err := o.vetContent(ctx); err != nil {
		return Text{}, err
	}
	if err := o.takeGivenText(ctx); err != nil {
		return Text{}, err
	}
	p, found, err := o.find(ctx)
	if err != nil {
		return Text{}, err
	}
	if !found {
		return o.newText(ctx)
	}
	var present Text
	if err := ghJSON(ctx, t.Git, &present, "pr", "view", p.URL, "--json=title,body"); err != nil {
		return Text{}, err
	}
	return o.givenOver(present), nil
}

// takeGivenText fills in the title and the body from a whole message, if one was given or --describe asks for one.
// The describe setting alone leaves an open pull request as it is.
func (o *opening) takeGivenText(ctx context.Context) error {
	message := cmp.Or(o.Messages[o.t.ID], o.Messages[o.t.Ref])
	if message != "" {
		title, body := commitmsg.Split(message)
		o.Title, o.Body = title, &body
		return nil
	}
	flags := config.Config{Overrides: o.f.Overrides}
	_, isGiven := flags.Overrides[config.Describe.Name]
	if on, err := flags.On(config.Describe); err != nil || !on || !isGiven {
		return err
	}
	if o.Title != "" && o.Body != nil {
		return nil
	}
	written, err := land.AgentsMessage(ctx, o.f, o.t, o.s)
	if err != nil {
		return err
	}
	o.agentFailed = written == ""
	if written != "" {
		text := o.givenOver(textOf(written))
		o.Title, o.Body = text.Title, &text.Body
	}
	return nil
}

func textOf(message string) Text {
	title, body := commitmsg.Split(message)
	return Text{Title: title, Body: body}
}

// givenOver returns a text with the parts that the user gave in place of its own.
func (o *opening) givenOver(text Text) Text {
	text.Title = cmp.Or(o.Title, text.Title)
	if o.Body != nil {
		text.Body = *o.Body
	}
	return text
}

// newText returns the text of a pull request that is yet to be opened.
func (o *opening) newText(ctx context.Context) (Text, error) {
	if o.Title != "" && o.Body != nil {
		return o.givenOver(Text{}), nil
	}
	message, err := land.OwnMessage(ctx, o.t, o.s)
	if err != nil {
		return Text{}, err
	}
	if o.agentFailed {
		return o.givenOver(textOf(message)), nil
	}
	written, err := land.AgentsMessage(ctx, o.f, o.t, o.s)
	return o.givenOver(textOf(cmp.Or(written, message))), err
}

// reword gives an open pull request the parts of the text that the user gave.
func (o *opening) reword(ctx context.Context, p pull) error {
	if o.Title != "" {
		if err := p.edit(ctx, o.t.Git, "title", clip(o.Title, maxTitle)); err != nil {
			return err
		}
	}
	if o.Body == nil {
		return nil
	}
	return p.edit(ctx, o.t.Git, "body", clip(*o.Body, maxBody))
}
