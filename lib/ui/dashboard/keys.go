package dashboard

import (
	"maps"
	"slices"
	"strings"

	"fl/lib/ui"
)

// binding is the one definition of a key, for fzf, the help and the palette. Do returns actions for fzf, if any.
type binding struct {
	keys []string // in fzf's names; the first is the one shown
	help string   // "" for a key that the help of the one before covers
	do   func(d *dashboard) string
}

func keymap() []binding {
	key := func(keys, help string, do func(*dashboard) string) binding {
		return binding{strings.Fields(keys), help, do}
	}
	plain := func(keys, help string, do func(*dashboard)) binding {
		return key(keys, help, func(d *dashboard) string {
			do(d)
			return ""
		})
	}
	show := func(keys, help string, v view) binding {
		return plain(keys, help, func(d *dashboard) { d.view, d.help = v, false })
	}
	return []binding{
		key("enter double-click", "focus or resume the agent", (*dashboard).focus),
		key("n", "new task", func(d *dashboard) string { return d.compose(newTask, false) }),
		key("i", "send a line to the agent", func(d *dashboard) string { return d.compose(toAgent, false) }),
		key("space", "new task, message or follow-up", func(d *dashboard) string { return d.compose(newTask, true) }),
		key("1 T", "first suggested follow-up", func(d *dashboard) string { return d.followUp(0) }),
		key("2", "second suggested follow-up", func(d *dashboard) string { return d.followUp(1) }),
		plain("m", "merge", (*dashboard).merge),
		plain("C", "run the check", func(d *dashboard) { d.onChosen("check", "checking") }),
		plain("P", "approve as it was shown", (*dashboard).approve),
		plain("X", "remove", (*dashboard).remove),
		plain(undoKey, "undo the last merge or removal", (*dashboard).undo),
		plain("s", "stop the agent", (*dashboard).stop),
		plain("A", "archive or restore", (*dashboard).archive),
		key("e", "open the worktree in your editor", (*dashboard).edit),
		show("t", "preview the task", taskView),
		show("f", "preview the files", filesView),
		show("d", "preview the diff", diffView),
		show("l", "preview the log", logView),
		show("a", "preview the agent, live", agentView),
		plain("J shift-down preview-scroll-down", "scroll the preview", func(d *dashboard) { d.scroll(1) }),
		plain("K shift-up preview-scroll-up", "", func(d *dashboard) { d.scroll(-1) }),
		plain("ctrl-d", "scroll half a page", func(d *dashboard) { d.scroll(max(1, d.height/2)) }),
		plain("ctrl-u", "", func(d *dashboard) { d.scroll(-max(1, d.height/2)) }),
		plain("g", "scroll to the top", func(d *dashboard) { d.scroll(-atEnd) }),
		plain("G", "scroll to the end, and follow", func(d *dashboard) { d.scroll(atEnd) }),
		plain("j", "next, previous task", func(d *dashboard) { d.move(1) }),
		plain("k", "", func(d *dashboard) { d.move(-1) }),
		plain("[", "first, last task", func(d *dashboard) { d.move(-atEnd) }),
		plain("]", "", func(d *dashboard) { d.move(atEnd) }),
		plain("tab", "mark, to act on several", (*dashboard).mark),
		key("/", "filter", (*dashboard).startFilter),
		plain("v", "table or cards", func(d *dashboard) { d.Cards = !d.Cards; d.savePreferences() }),
		plain("z", "show or hide archived tasks", func(d *dashboard) { d.showArchived = !d.showArchived }),
		plain("r", "refresh", func(d *dashboard) { d.version++; nudge(d.recount) }),
		key(":", "command palette", (*dashboard).palette),
		plain("?", "help", func(d *dashboard) { d.help = !d.help }),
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
	keys := strings.Fields("space y Y N c x 3 4 5 6 7 8 9") // and those of questions and menus
	for _, b := range keymap() {
		for _, key := range b.keys {
			if len(key) == 1 {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// bindings sends fzf's keys and events here.
func bindings() (args []string) {
	names := append(characters(), "left-click", "ctrl-c", "ctrl-j", "change", "load", "resize")
	names = slices.AppendSeq(names, maps.Keys(steps))
	for _, b := range keymap() {
		names = append(names, b.keys...)
	}
	for _, name := range names {
		args = append(args, "--bind="+name+":transform(on "+name+" )")
	}
	return append(args, "--bind=f11:transform(on paste-start),f12:transform(on paste-end),ctrl-k:ignore,ctrl-g:ignore,ctrl-q:ignore,shift-tab:ignore")
}

// typing returns the actions that open the input line, with text in it. They must come last.
func typing(prompt string) string {
	return "unbind(" + strings.Join(characters(), ",") + ")+show-input+clear-query+change-prompt(" + prompt + " )"
}

// toList leaves any input, menu or question.
func (d *dashboard) toList() string {
	if d.question != nil {
		d.view = d.question.back
	}
	d.input, d.menu, d.question = nil, nil, nil
	nudge(d.typed)
	return "clear-query+hide-input+rebind(" + strings.Join(characters(), ",") + ")"
}

// handle takes a key or an event, and returns actions for fzf.
func (d *dashboard) handle(c call) string {
	key := strings.TrimSpace(strings.TrimPrefix(c.Command, "on "))
	switch key {
	case "load", "resize":
		return ""
	case "change":
		nudge(d.typed)
		if d.input != nil && d.input.change != nil {
			d.input.change(c.Query)
		}
		return ""
	}
	if d.pasting = key == "paste-start" || d.pasting && key != "paste-end"; d.pasting { // pasted text is never keys
		if d.input != nil && slices.Contains([]string{"enter", "ctrl-j", "tab"}, key) {
			return "put( )"
		}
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
	switch {
	case steps[key] != 0 && !locked:
		d.move(steps[key])
		return ""
	case d.question != nil:
		return d.answerQuestion(key)
	case d.menu != nil:
		return d.chooseFromMenu(key)
	case d.input != nil:
		return d.editInput(key, c.Query)
	}
	wasHelp := d.help
	return joined("+", d.press(key), d.fitHelp(wasHelp))
}

func (d *dashboard) press(key string) string {
	for _, b := range keymap() {
		if slices.Contains(b.keys, key) {
			return b.do(d)
		}
	}
	return ""
}

// fitHelp gives the help most of the screen while it shows.
func (d *dashboard) fitHelp(was bool) string {
	switch {
	case d.help == was:
		return ""
	case d.help:
		return "change-preview-window(down,99%,border-top,<999(down,99%,border-top))"
	}
	return "change-preview-window(" + previewWindow + ")"
}

func (d *dashboard) answerQuestion(key string) string {
	switch yes := d.question.yes; key {
	case "y", "Y":
		defer yes()
		return d.toList()
	case "n", "N", "esc", "q", "enter":
		return d.toList()
	case "J", "K", "g", "G", "ctrl-d", "ctrl-u", "preview-scroll-up", "preview-scroll-down", "t", "f", "d", "l", "a":
		return d.press(key)
	}
	return ""
}

func (d *dashboard) chooseFromMenu(key string) string {
	m, selected := d.menu, d.cursor()
	for _, c := range m.visible() {
		if (key == "enter" || key == "double-click") && c.text == selected || !m.typed && key == c.key {
			wasHelp := d.help
			return joined("+", d.toList(), c.do(), d.fitHelp(wasHelp))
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

// lineEditing is what the keys that scroll the preview do in the input line.
var lineEditing = map[string]string{"ctrl-u": "unix-line-discard", "ctrl-d": "delete-char"}

func (d *dashboard) editInput(key, text string) string {
	const maxLine = 1000 // fzf drops what comes after
	switch in := d.input; {
	case key == "enter" && len([]rune(text)) >= maxLine:
		d.complain("this line holds only 999 characters; shorten it, or give the text to fl spawn or fl send")
	case key == "enter":
		return joined("+", d.toList(), in.submit(strings.TrimSpace(text)))
	case key == "esc":
		if in.cancel != nil {
			in.cancel()
		}
		return d.toList()
	case key == "tab" && in.next != nil:
		return in.next()
	}
	return lineEditing[key]
}

func keyName(key string) string {
	if len(key) == 1 {
		return key
	}
	return strings.NewReplacer("Ctrl-d", "Ctrl-D", "Ctrl-u", "Ctrl-U").Replace(strings.ToUpper(key[:1]) + key[1:])
}

// Keys returns each key's name and what it does.
func Keys() (keys [][]string) {
	for _, b := range keymap() {
		name := keyName(b.keys[0])
		if slices.Contains(b.keys, "T") {
			name += " T"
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
