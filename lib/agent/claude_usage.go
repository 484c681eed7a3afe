package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"fl/lib/env"
	"fl/lib/state"
)

func claudeSpend(line gjson.Result) Spend {
	switch line.Get("type").Str {
	case "cost-state":
		return Spend{Total: line.Get("totalCostUSD").Num, HasTotal: true}
	case "assistant":
		message := line.Get("message")
		usage := message.Get("usage")
		return Spend{
			Response: message.Get("id").Str,
			Time:     line.Get("timestamp").Time(),
			Usage: state.Usage{
				Input:  usage.Get("input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int(),
				Cached: usage.Get("cache_read_input_tokens").Int(),
				Output: usage.Get("output_tokens").Int(),
			},
		}
	}
	return Spend{}
}

func claudeSubagentFolder(transcript string) string {
	return filepath.Join(strings.TrimSuffix(transcript, ".jsonl"), "subagents")
}

// Only a status line is told the limit windows, and the cost before the session ends. So fl has the user's status line
// pass its input on. A user who has none gets one that names the task, since even an empty one takes a row.

// claudeStatusLine returns the status line that tells fl and then runs the user's, or nil. Given are those of --settings.
func claudeStatusLine(k Kind, l Launch, given claudeSettings) map[string]any {
	homeIsKnown := k.Home != "" || programIndex(k.Command, "claude") == 0
	if k.wrapped || !homeIsKnown { // the user may have one that fl cannot see, and would replace
		return nil
	}
	line := map[string]any{"type": "command"}
	for _, settings := range append(claudeSettingsFiles(k, l), given) {
		options, _ := settings["statusLine"].(map[string]any)
		maps.Copy(line, options)
	}
	users, _ := line["command"].(string)
	if strings.TrimSpace(users) == "" {
		users = `printf '%s' "$` + env.Task + `"`
	}
	const script = `fl_input=$(cat); printf '%%s\n' "$fl_input" | (%s) >/dev/null 2>&1; printf '%%s\n' "$fl_input" | (` + "\n%s\n)"
	line["command"] = fmt.Sprintf(script, k.launchHookLine(l), users)
	return line
}

// claudeSettingsFiles returns the settings that Claude Code will read from files, the weakest first.
func claudeSettingsFiles(k Kind, l Launch) (all []claudeSettings) {
	sources := claudeSettingSources(slices.Concat(k.Command, l.Args))
	add := func(source string, content []byte) {
		settings, err := claudeParseSettings(content)
		if err == nil && slices.Contains(sources, source) {
			all = append(all, settings)
		}
	}
	// A file that cannot be read has no settings.
	const local = ".claude/settings.local.json"
	users, _ := os.ReadFile(filepath.Join(k.homeDir(), "settings.json"))
	add("user", users)
	projects, _ := readBelow(l.Dir, ".claude/settings.json")
	add("project", projects)
	if l.Repo != "" {
		checkouts, _ := os.ReadFile(filepath.Join(l.Repo, local))
		add("local", checkouts)
	}
	own, _ := readBelow(l.Dir, local)
	add("local", own)
	return all
}

func claudeSettingSources(args []string) []string {
	const flag = "--setting-sources"
	sources := "user,project,local"
	for i, arg := range args {
		if value, joined := strings.CutPrefix(arg, flag+"="); joined {
			sources = value
		}
		if arg == flag && i+1 < len(args) {
			sources = args[i+1]
		}
	}
	return strings.Split(strings.ReplaceAll(sources, " ", ""), ",")
}

// claudeReadHook reads a hook's payload, or a status line's input.
func claudeReadHook(r io.Reader) (Hook, error) {
	var input json.RawMessage
	if err := json.NewDecoder(r).Decode(&input); err != nil {
		return Hook{}, fmt.Errorf("read a hook's payload: %w", err)
	}
	fields := gjson.ParseBytes(input)
	if fields.Get("hook_event_name").Exists() {
		return ReadHook(bytes.NewReader(input))
	}
	const fiveHours, sevenDays = 5 * 60, 7 * 24 * 60
	total := fields.Get("cost.total_cost_usd")
	spend := Spend{
		Total:    total.Num,
		HasTotal: total.Exists(),
		Windows: state.Windows{
			claudeWindow(fields.Get("rate_limits.five_hour"), fiveHours),
			claudeWindow(fields.Get("rate_limits.seven_day"), sevenDays),
		},
	}
	return Hook{Conversation: fields.Get("session_id").Str, Spend: &spend, Choices: claudeChoices(fields)}, nil
}

func claudeWindow(window gjson.Result, minutes int) state.Window {
	if !window.IsObject() {
		return state.Window{}
	}
	return state.Window{Minutes: minutes, UsedPercent: window.Get("used_percentage").Num, ResetsAt: window.Get("resets_at").Int()}
}
