package hold

import "testing"

// TestRules has each rule of the tracker that the longer stories do not show, in the steps that play reads.
func TestRules(t *testing.T) {
	for _, rule := range []struct{ name, kind, prompt, story string }{
		{"a queued task says why it waits, whatever happens", "claude", "", `
			queued after a => starting: after a
			shows Go on?|enter to confirm
			after 1h => starting: after a`},
		{"a setup is starting until it asks something", "cmd", "", `
			prepares => starting: setting up
			has nothing
			shows Password:
			after 1s => waiting: Password:
			exit 1
			turn finished`},
		{"a first prompt has ten seconds to start its turn", "claude", "go", `
			osc idle => starting
			has nothing
			after 9s => starting
			after 2s => idle`},
		{"a turn that follows the first prompt shows that it was taken", "codex", "go", `
			osc idle
			osc working
			has prompted`},
		{"so does the hook of a prompt", "claude", "go", `
			hook UserPromptSubmit
			has prompted`},
		{"a start-up dialog is waiting until it is cleared", "codex", "go", `
			osc blocked:id=startup/trust => waiting: trust this folder
			has dialog
			osc clear:id=startup/trust => starting
			osc blocked:id=startup/hooks => waiting: review hooks
			osc clear => starting`},
		{"an answered start-up dialog is not idle before the first prompt", "codex", "go", `
			osc blocked Trust? => waiting: Trust?
			osc idle => starting`},
		{"a subagent that waits makes its parent wait, but does not hide the parent's question", "claude", "", `
			osc working
			osc blocked:id=child approve Edit => waiting: allow Edit
			osc blocked approve Bash => waiting: allow Bash
			osc working => waiting: allow Edit
			osc clear:id=child => working`},
		{"an idle that comes too early counts once the session has started", "pi", "", `
			osc idle => starting
			after 5s => starting
			hook SessionStart => idle`},
		{"or in the end, if no hook comes", "pi", "", `
			osc idle => starting
			after 11s => idle`},
		{"an input box at rest ends the start, and a turn that no hook has ended", "copilot", "", `
			after 1s => starting
			shows ───|❯|───|/ commands
			after 1s => idle
			hook UserPromptSubmit => working
			after 1s => working
			shows ───|❯|───|Working esc esc interrupt
			after 1s => working
			shows ───|❯|───|/ commands
			after 3s => idle
			turn stopped`},
		{"an error that comes after the input box has rested is still a failure", "copilot", "", `
			hook UserPromptSubmit
			after 1s
			shows ───|❯|───|/ commands
			after 1s => working
			errs bad request
			after 1s => failed: bad request`},
		{"an input box that is late to show work ends nothing", "copilot", "", `
			hook UserPromptSubmit
			after 1s
			shows ───|❯|───|/ commands
			after 1s => working
			shows ───|❯|───|Working esc esc interrupt
			after 5s => working`},
		{"a start that is slow has stalled only once the screen stands still", "copilot", "", `
			after 10s
			shows ───|❯|───|Loading
			after 10s => starting
			after 10s => waiting: start-up has not finished: see its screen`},
		{"time with a blank screen is no part of a stall", "copilot", "", `
			after 14s
			shows Package extraction took 14000ms
			after 10s => starting
			after 6s => waiting: start-up has not finished: see its screen`},
		{"an input box that was drawn before the hook ends nothing", "copilot", "", `
			shows ───|❯|───|/ commands
			hook UserPromptSubmit => working
			after 1s => working`},
		{"an input box at work shows that a request was approved", "copilot", "", `
			hook PermissionRequest "tool_name":"Bash", => waiting: allow Bash
			shows ───|❯|───|Working esc esc interrupt => waiting: allow Bash
			after 1500ms
			shows ───|❯|───|Working esc esc interrupt => waiting: allow Bash
			after 1s
			shows ───|❯|───|Working esc esc interrupt => working`},
		{"an error is a failure only if the agent then rests", "copilot", "", `
			hook UserPromptSubmit
			errs overloaded => working
			hook Stop => done
			hook UserPromptSubmit
			errs bad request => working
			after 1s
			shows ───|❯|───|/ commands
			after 1s => failed: bad request`},
		{"a turn that leaves subagents goes on, until the input box rests", "copilot", "", `
			hook UserPromptSubmit
			hook SubagentStart "agent_id":"a",
			hook Stop => working
			after 1s
			shows ───|❯|───|/ commands
			after 3s => idle
			has prompted`},
		{"the screen gives the words of a question that has none", "copilot", "", `
			hook UserPromptSubmit
			shows ───| Copilot needs information.| Which?| esc cancel|───
			after 1s => waiting: answer: Which?
			script waiting => waiting: answer: Which?`},
		{"with no hooks the input box tells of work, but never of done", "copilot", "", `
			after 1s
			shows ───|❯|───|Working esc esc interrupt => working
			shows ───|❯|───|/ commands
			after 1s => idle`},
		{"a question with no words still needs an answer", "claude", "", `
			osc blocked => waiting: needs an answer`},
		{"what a hook asked is forgotten once it is answered", "codex", "", `
			osc working
			hook PermissionRequest "tool_name":"Bash","tool_input":{"command":"ls"},
			osc blocked => waiting: allow Bash: ls
			osc working
			osc blocked => waiting: needs an answer`},
		{"subagents are counted by their hooks", "claude", "", `
			osc working
			hook SubagentStart "agent_id":"a",
			hook SubagentStart "agent_id":"b",
			hook SubagentStop "agent_id":"a",
			has prompted subagents=1`},
		{"a shell that outlasts the turn is counted until it is cleared", "claude", "", `
			osc working
			osc working:id=a
			osc working 1 shell still running => done
			has prompted shells=1
			osc clear:id=a => done
			has prompted`},
		{"a report that is repeated does not bring back done", "claude", "", `
			osc done => done
			look => idle
			osc done => idle`},
		{"a state that the protocol lacks is ignored", "claude", "", `
			osc working
			osc dreaming => working`},
		{"a local command that ends at once is not done", "claude", "", `
			hook SessionStart
			osc working
			osc done => idle`},
		{"a menu after a turn is waiting, until it goes", "codex", "", `
			osc done
			shows Implement this plan?|enter to confirm
			after 1s => waiting: Implement this plan?
			shows Implement th => waiting: Implement this plan?
			shows Implement this plan?|enter to confirm
			after 1s => waiting: Implement this plan?
			shows >
			after 300ms => done`},
		{"a menu's words during a turn are only output", "claude", "", `
			osc working
			shows esc to cancel
			after 1s => working`},
		{"a failure takes a reason only if it has none", "codex", "", `
			osc error => failed
			explain quota => failed: quota
			explain other => failed: quota
			leaves 0 true failed`},
		{"Esc is an idle hook", "codex", "", `
			hook UserPromptSubmit
			hook Interrupt => idle
			turn stopped`},
		{"Enter answers a dialog that only a hook told of", "claude", "", `
			hook PermissionRequest "tool_name":"Bash", => waiting: allow Bash
			enter => working`},
		{"a program's own question is typed, and its permission prompt is a dialog", "cmd", "", `
			osc blocked:kind=question Name? => waiting: Name?
			has prompted
			osc blocked:kind=permission Run it? => waiting: Run it?
			has prompted dialog
			osc clear => working`},
		{"a script's word outranks the screen, until Enter", "cmd", "", `
			script done all good => done: all good
			turn finished
			shows more
			after 1m => done: all good
			enter => working`},
		{"a report outranks a script", "cmd", "", `
			osc working
			script done => working`},
		{"a redraw after a resize is no work", "cmd", "", `
			shows >
			after 31s => idle
			redraws => idle
			enter => working`},
		{"a question that has been answered is work again", "cmd", "", `
			shows Sure? [y/N]
			after 1s => waiting: Sure? [y/N]
			shows Sure? [y/N] y|going on
			after 1s => working`},
		{"a menu with no question has a plain heading", "cmd", "", `
			shows ❯ 1. One|  2. Two
			after 1s => waiting: choose from a menu`},
		{"a shell works only while a job has its terminal", "shell", "", `
			shows $ => starting
			after 1s => idle
			shows compiling => working
			after 1h => working
			shows $
			after 1s => idle
			leaves 0 false dormant`},
		{"an exit is done only if nobody saw it", "cmd", "", `
			after 1s => working
			leaves 0 false done
			leaves 0 true dormant
			leaves 1 true failed`},
		{"a guess of idle does not hide the end of a program", "cmd", "", `
			shows >
			after 31s => idle
			leaves 0 false done`},
		{"an agent that quits at its input box is dormant", "claude", "", `
			osc idle
			leaves 0 false dormant`},
	} {
		t.Run(rule.name, func(t *testing.T) { play(t, rule.kind, rule.prompt, rule.story) })
	}
}
