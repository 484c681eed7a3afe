package hold

import (
	"strings"
	"testing"
)

// TestViewRules has the rules for agents whose screen completes their signals, in the steps that play reads.
func TestViewRules(t *testing.T) {
	screens := strings.NewReplacer(
		"BOX", "──| >   Type your message or @path/to/file",
		"SPINNER", " ⠴ Thinking... (esc to cancel, 1s)",
		"TRUST", "╭──|│ Do you trust this? │|╰──",
		"QWEN", "  ──|  >   Type your message or @path/to/file|  ──",
	)
	for _, rule := range []struct{ name, kind, story string }{
		{"Ready is not believed before the input box is there", "gemini", `
			title ◇ Ready
			after 5s => starting
			shows BOX
			after 100ms => starting
			shows TRUST
			after 1m => waiting: Do you trust this?
			shows restarting
			after 5s => starting
			shows BOX
			after 1s => idle`},
		{"the screen tells how a turn ended", "gemini", `
			title ✦ Working => working
			title ◇ Ready => working
			shows ✦ there|BOX
			after 400ms => done
			title ✦ Working
			title ◇ Ready
			shows ✦ there|✕ quota|BOX
			after 400ms => failed: quota
			title ✦ Working
			title ◇ Ready
			shows ✦ there|ℹ Request cancelled.|BOX
			after 400ms => idle
			turn stopped`},
		{"a screen that is behind is waited for", "gemini", `
			title ✦ Working
			shows ✦ there|SPINNER|BOX
			title ◇ Ready
			after 2s => working
			shows ✕ quota|BOX
			after 400ms => failed: quota`},
		{"a screen that cannot be read is never done", "gemini", `
			title ✦ Working
			shows something new
			title ◇ Ready
			after 4s => idle`},
		{"but a report that is sure does not need it", "qwen", `
			osc working
			shows something new
			osc done
			after 4s => done`},
		{"a menu is no turn", "gemini", `
			title ✦ Working
			title ◇ Ready
			shows ╭──|│ Select Model │|╰──
			after 1m => waiting: choose from a menu
			shows ✦ there| > /model|BOX
			after 400ms => idle
			turn finished`},
		{"Enter is unsafe before the question has been read, and one question follows another", "gemini", `
			title ✦ Working
			title ✋ Action Required
			has prompted dialog
			shows ╭──|│ ? Shell ls │|│ ● 1. Allow once │|╰──
			after 400ms => waiting: allow Shell ls
			shows ╭──|│ ? Shell rm │|│ ● 1. Allow once │|╰──
			after 400ms => waiting: allow Shell rm`},
		{"with no title the end of a turn is a guess", "gemini", `
			shows BOX
			after 1s => idle
			shows SPINNER|BOX => working
			shows TRUST
			after 1s => waiting: Do you trust this?
			shows SPINNER|BOX
			after 200ms
			shows SPINNER|BOX
			after 200ms
			shows SPINNER|BOX => working
			shows ✦ there|BOX
			after 1s => idle
			shows SPINNER|BOX => working
			shows ✕ quota|BOX
			after 1s => failed: quota`},
		{"a refused tool call is not done, and a failure stays one", "qwen", `
			osc working
			osc done
			shows |  - Shell ls|QWEN
			after 1s => idle
			turn stopped
			osc working
			osc error Request failed
			shows |  ◆ there|QWEN
			after 1s => failed: Request failed`},
	} {
		t.Run(rule.name, func(t *testing.T) { play(t, rule.kind, "", screens.Replace(rule.story)) })
	}
}
