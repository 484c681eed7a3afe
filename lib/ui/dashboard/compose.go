package dashboard

import (
	"cmp"
	"fmt"
	"slices"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/text"
	"fl/lib/ui"
)

// purpose is what a typed line is for.
type purpose int

const (
	newTask purpose = iota
	toAgent
	followOn
	purposes
)

// compose opens the input line. If it may switch, Tab changes what it is for and keeps the text.
func (d *dashboard) compose(p purpose, switchable bool) string {
	t, tasks := d.current(), d.chosen()
	if t == nil && p != newTask {
		return ""
	}
	in := &input{}
	switch {
	case p == newTask:
		in.prompt, in.submit = "new task:", func(text string) string { return d.chooseAgent(text, nil) }
	case p == toAgent && len(tasks) == 1 && tasks[0].Question != nil:
		in.prompt, in.hint = "answer:", "to "+names(tasks)
		in.submit = func(text string) string {
			if text != "" {
				d.answerInWords(tasks[0], text)
			}
			return ""
		}
	case p == toAgent:
		in.prompt, in.hint = "message:", "to "+names(tasks)
		in.submit = func(text string) string {
			if text != "" {
				d.send(text, tasks...)
			}
			return ""
		}
	default:
		suggested := append(followUps(t), followUp{})[0]
		in.prompt, in.hint = "follow-up:", joined("; empty for: ", "to "+t.Ref, suggested.title)
		in.submit = func(text string) string { return d.chooseAgent(cmp.Or(text, suggested.prompt), t) }
	}
	if switchable && t != nil {
		in.hint = joined("  ", in.hint, "Tab switches")
		in.next = func() string {
			d.compose((p+1)%purposes, true)
			d.input.labelled = in.labelled
			return "change-prompt(" + d.input.prompt + " )"
		}
	}
	d.input = in
	return d.typing(in.prompt)
}

func (d *dashboard) send(text string, tasks ...*fleet.Row) {
	for _, t := range tasks {
		d.start(job{doing: "sending to " + t.Ref + "…", done: "sent to " + t.Ref, stdin: text, failed: func(fault.Code, string) {
			d.notice += "; not sent: i and Ctrl-R bring the text back"
		}}, []string{"send", byID(t)[0], "-"})
	}
}

func (d *dashboard) followUp(i int) string {
	if t := d.current(); t != nil && i < len(followUps(t)) {
		return d.chooseAgent(followUps(t)[i].prompt, t)
	}
	d.tell("there are follow-ups only for tasks that are ready or merged")
	return ""
}

// chooseAgent asks who is to take a prompt. A follow-up starts from the work of the task that it follows.
func (d *dashboard) chooseAgent(prompt string, follows *fleet.Row) string {
	view, args := d.fleet, []string{"spawn", "-"}
	beside := follows // the task in whose repository the new one starts
	if beside == nil && d.all {
		beside = d.current()
	}
	if local := d.local(beside); local != nil && local.Git != nil {
		view = d.fleet.In(local.Git)
	}
	switch {
	case follows == nil || follows.Here:
	case follows.Removed || follows.Stage == fleet.Merged:
		args = append(args, "--base", string(follows.Target))
	default:
		args = append(args, "--base", follows.Name, "--target", string(follows.Target))
	}
	place, _ := view.Place() // spawn says what is wrong
	c, err := view.Config(d.ctx, place.Repo)
	if err != nil {
		d.showError(err)
		return ""
	}
	shown := ui.Home(view.Dir)
	if follows != nil && follows.Host != "" {
		shown = ui.Text(string(follows.Host) + fleet.HostSeparator + follows.Repo)
	}
	m := &menu{title: "Which agent, in " + shown + "?  " + d.style.Dim(ui.Text(text.Headline(prompt, text.MaxMessage))), selected: c.Get(config.Agent)}
	add := func(key, text string, do func()) {
		m.choices = append(m.choices, choice{cmp.Or(key, fmt.Sprint(len(m.choices)+1)), text, func() string {
			do()
			return ""
		}})
	}
	for _, kind := range agent.Installed(c) {
		add(agent.Named(kind).MenuKey(), kind, func() {
			d.start(job{doing: "starting " + kind + "…", stdin: prompt}, slices.Concat(where(follows, view.Dir), args, []string{"--agent", kind}))
		})
	}
	if follows != nil && follows.Attachable {
		add("i", "no new task: send it to "+ui.Text(follows.Ref), func() { d.send(prompt, follows) })
	}
	d.menu = m
	return ""
}
