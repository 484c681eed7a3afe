package dashboard

import (
	"maps"
	"slices"
	"strings"

	"fl/lib/ui"
)

// binding is the one definition of a key, for fzf, the help and the palette. Do returns actions for fzf, if any.
type binding struct {
	keys    []string                  // in fzf's names; the first is the one shown
	help    string                    // "" for a key that the help of the one before covers
	command string                    // what the palette calls it, if not help
	do      func(d *dashboard) string // nil for keys that are only described here
}

func (b binding) called(command string) binding {
	b.command = command
	return b
}

func keymap() []binding {
	key := func(keys, help string, do func(*dashboard) string) binding {
		return binding{keys: strings.Fields(keys), help: help, do: do}
	}
	plain := func(keys, help string, do func(*dashboard)) binding {
		return key(keys, help, func(d *dashboard) string {
			do(d)
			return ""
		})
	}
	show := func(keys, help string, v view) binding {
		return plain(keys, help, func(d *dashboard) { d.view, d.overlay = v, nil }).called("preview the " + string(v))
	}
	return []binding{
		key("enter double-click", "focus or resume the agent", (*dashboard).focus),
		plain("y", "answer yes, no, that option", func(d *dashboard) { d.answerKey("y", "yes") }),
		plain("N", "", func(d *dashboard) { d.answerKey("N", "no") }),
		key("1-9", "", nil),
		key("n", "new task", func(d *dashboard) string { return d.compose(newTask, false) }),
		key("i", "send a message, or an answer", func(d *dashboard) string { return d.compose(toAgent, false) }),
		key("space", "task, message or follow-up", func(d *dashboard) string { return d.compose(newTask, true) }),
		key("1 T", "suggested follow-up", func(d *dashboard) string { return d.followUp(0) }),
		key("2", "", func(d *dashboard) string { return d.followUp(1) }),
		key("ctrl-g", "typing: editor, last text", nil),
		key("ctrl-r", "", nil),
		plain("m", "merge, merge and push", (*dashboard).merge).called("merge"),
		plain("M", "", (*dashboard).mergeAndPush).called("merge and push"),
		plain("p", "pick an attempt, compare", (*dashboard).pick).called("pick this attempt, and remove the rest"),
		show("b", "", groupView),
		plain("C", "run the check, sync", (*dashboard).check).called("run the check"),
		plain("S", "", (*dashboard).sync).called("sync with the target"),
		plain("P", "approve as it was shown", (*dashboard).approve),
		plain("X", "remove", (*dashboard).remove),
		plain(undoKey, "undo a merge, sync, removal", (*dashboard).undo),
		plain("s", "stop the agent", (*dashboard).stop),
		plain("R", "resume all after a reboot", (*dashboard).resumeAll),
		plain("A", "archive or restore", (*dashboard).archive),
		key("e", "edit the worktree", (*dashboard).edit),
		show("t", "preview: task, files, diff", taskView),
		show("f", "", filesView),
		show("d", "", diffView),
		show("l", "preview: log, agent, check", logView),
		show("a", "", agentView),
		show("c", "", checkView),
		plain("E", "events, grep conversations", (*dashboard).showEvents).called("events of the last day"),
		key("F", "", (*dashboard).startGrep).called("grep prompts and conversations"),
		plain("J shift-down preview-scroll-down", "scroll the preview", func(d *dashboard) { d.scroll(1) }),
		plain("K shift-up preview-scroll-up", "", func(d *dashboard) { d.scroll(-1) }),
		plain("ctrl-d", "scroll half a page", func(d *dashboard) { d.scroll(max(1, d.height/2)) }),
		plain("ctrl-u", "", func(d *dashboard) { d.scroll(-max(1, d.height/2)) }),
		plain("g", "scroll to the top, the end", func(d *dashboard) { d.scroll(-atEnd) }),
		plain("G", "", func(d *dashboard) { d.scroll(atEnd) }),
		plain("j", "next, previous task", func(d *dashboard) { d.move(1) }),
		plain("k", "", func(d *dashboard) { d.move(-1) }),
		plain("[", "first, last task", func(d *dashboard) { d.move(-atEnd) }),
		plain("]", "", func(d *dashboard) { d.move(atEnd) }),
		plain("tab", "mark, to act on several", (*dashboard).mark),
		key("/", "filter", (*dashboard).startFilter),
		plain("v", "table or cards", func(d *dashboard) { d.Cards = !d.Cards; d.savePreferences() }),
		plain("z", "list merged and archived", (*dashboard).toggleAll),
		key("r", "refresh", (*dashboard).refresh),
		key(":", "command palette", (*dashboard).palette),
		plain("?", "help", (*dashboard).toggleHelp),
		plain("esc", "cancel a merge, or clear", (*dashboard).escape),
		key("q", "quit; agents go on", (*dashboard).quit),
		plain("Q", "stop every agent, and quit", (*dashboard).stopAll),
	}
}

// steps are the keys that move the cursor even while the user types.
var steps = map[string]int{
	"down": 1, "ctrl-n": 1, "scroll-down": 1, "up": -1, "ctrl-p": -1, "scroll-up": -1, "page-down": 10, "page-up": -10,
}

// characters returns the bound keys that are text when the user types.
func characters() []string {
	keys := strings.Fields("space Y x 3 4 5 6 7 8 9") // and those of questions and menus
	for _, b := range keymap() {
		for _, key := range b.keys {
			if len(key) == 1 {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// userKeys returns every key that the dashboard acts on.
func userKeys() []string {
	keys := append(characters(), "left-click", "ctrl-c", "ctrl-j", "ctrl-z", "ctrl-g", "ctrl-r", pasteKey)
	keys = slices.AppendSeq(keys, maps.Keys(steps))
	for _, b := range keymap() {
		if b.do != nil {
			keys = append(keys, b.keys...)
		}
	}
	return keys
}

// bindings sends fzf's keys and events here.
func bindings() (args []string) {
	for _, name := range append(userKeys(), fenceKey, "change", "load", "resize") {
		args = append(args, "--bind="+name+":transform(on "+name+" )")
	}
	return append(args, "--bind=ctrl-k:ignore,ctrl-q:ignore,shift-tab:ignore")
}

// showInput returns the actions that make keys text. Only a filter hears of each change, since that takes a process.
func (d *dashboard) showInput() string {
	silent := characters()
	if d.input.change == nil {
		silent = append(silent, "change")
	}
	return "unbind(" + strings.Join(silent, ",") + ")+show-input"
}

// typing returns the actions that open an empty input line.
func (d *dashboard) typing(prompt string) string {
	return d.showInput() + "+clear-query+change-prompt(" + prompt + " )"
}

// toList leaves any input, menu or question.
func (d *dashboard) toList() string {
	if d.question != nil {
		d.view = d.question.back
	}
	d.input, d.menu, d.question = nil, nil, nil
	nudge(d.typed)
	return "clear-query+hide-input+rebind(change," + strings.Join(characters(), ",") + ")"
}

// handle takes a key or an event, and returns actions for fzf.
func (d *dashboard) handle(c call) string {
	key := strings.TrimSpace(strings.TrimPrefix(c.Command, "on "))
	switch key {
	case "load":
		d.noteLoaded()
		return ""
	case "resize":
		return "refresh-preview" // fzf was given only the lines that fitted before
	case "change":
		nudge(d.typed)
		if d.input != nil && d.input.change != nil {
			d.input.change(c.Query)
		}
		return ""
	case fenceKey:
		return d.endAbsence()
	case pasteKey:
		return d.paste(c.Query)
	case "ctrl-z":
		return d.suspend()
	}
	if d.isEcho(key) {
		return ""
	}
	if key == "ctrl-c" {
		if d.input == nil && d.menu == nil && d.question == nil {
			return "abort"
		}
		key = "esc"
	}
	d.settled = true
	d.tell("")
	ids, cursor := d.ids()
	locked := d.question != nil || d.input != nil && d.input.change == nil // on the task that it is about
	if strings.HasSuffix(key, "-click") && !locked && slices.Contains(ids, c.Item) {
		*cursor = c.Item
	}
	if steps[key] != 0 && !locked {
		d.move(steps[key])
		return ""
	}
	was := d.overlay
	actions := d.dispatch(key, c.Query)
	return joined("+", d.fitOverlay(was), actions)
}

// dispatch gives a key to whatever has the keyboard.
func (d *dashboard) dispatch(key, line string) string {
	switch {
	case d.question != nil:
		return d.answerQuestion(key)
	case d.menu != nil:
		return d.chooseFromMenu(key)
	case d.input != nil:
		return d.editInput(key, line)
	case len(key) == 1 && key >= "1" && key <= "9":
		return d.digit(key)
	}
	return d.press(key)
}

func (d *dashboard) press(key string) string {
	for _, b := range keymap() {
		if b.do != nil && slices.Contains(b.keys, key) {
			return b.do(d)
		}
	}
	return ""
}

func (d *dashboard) answerQuestion(key string) string {
	switch key {
	case "y", "Y":
		if d.decide(key, d.question.yes) {
			return d.toList()
		}
	case "e":
		return d.editProposal()
	case "n", "N", "esc", "q", "enter":
		return d.toList()
	case "J", "K", "g", "G", "ctrl-d", "ctrl-u", "preview-scroll-up", "preview-scroll-down", "t", "f", "d", "l", "a", "c", "b":
		return d.press(key)
	}
	return ""
}

func (d *dashboard) chooseFromMenu(key string) string {
	m, selected := d.menu, d.cursor()
	accepts := key == "enter" || key == "double-click"
	for _, c := range m.visible() {
		byCursor := accepts && c.text == selected
		byKey := !m.typed && key == c.key
		if byCursor || byKey {
			return joined("+", d.toList(), c.do())
		}
	}
	switch key {
	case "esc", "q":
		return d.toList()
	case "j", "k":
		return d.press(key)
	}
	return lineEditing[key]
}

func keyName(key string) string {
	if len(key) == 1 {
		return key
	}
	return strings.NewReplacer("Ctrl-d", "Ctrl-D", "Ctrl-u", "Ctrl-U", "Ctrl-g", "Ctrl-G", "Ctrl-r", "Ctrl-R").Replace(strings.ToUpper(key[:1]) + key[1:])
}

// Keys returns each key's name and what it does.
func Keys() (keys [][]string) {
	for _, b := range keymap() {
		name := keyName(b.keys[0])
		if slices.Contains(b.keys, "T") {
			name = "T " + name
		}
		if b.help == "" {
			keys[len(keys)-1][0] += " " + strings.TrimPrefix(name, "Ctrl-")
		} else {
			keys = append(keys, []string{name, b.help})
		}
	}
	return keys
}

// helpPage lays the keys out in as many columns as fit.
func helpPage(s ui.Style) []string {
	const columnWidth = 39
	keys := Keys()
	height := (len(keys)-1)/max(1, s.Width/columnWidth) + 1
	rows := make([][]string, height)
	for i, key := range keys {
		rows[i%height] = append(rows[i%height], s.Bold(key[0]), key[1])
	}
	return s.Table(nil, rows)
}
