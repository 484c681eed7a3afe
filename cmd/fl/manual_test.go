package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"fl/lib/config"
	"fl/lib/dev/testkit"
	"fl/lib/session"
	"fl/lib/ui/dashboard"
)

// The pages of commands, and the parts of other pages between these marks, are made from the definitions.
var generated = regexp.MustCompile(`(?s)(\.\\" begin: make man\n).*(\.\\" end\n)`)

func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`).Replace(text)
	if strings.HasPrefix(text, ".") {
		return `\&` + text
	}
	return text
}

func item(name, value, text string) string {
	if value != "" {
		value = ` \fI` + roff(value) + `\fR`
	}
	return fmt.Sprintf(".TP\n\\fB%s\\fR%s\n%s\n", roff(name), value, roff(text))
}

func commandPage(c *command) string {
	page := fmt.Sprintf(".\\\" Made by make man from cmd/fl; edit it there.\n.TH FL-%s 1 \"\" fl\n.SH NAME\nfl\\-%s \\- %s\n.SH SYNOPSIS\n.B %s\n.SH DESCRIPTION\n",
		strings.ToUpper(c.Name), c.Name, roff(c.ShortHelp), roff(c.ShortUsage))
	for i, paragraph := range c.paragraphs() {
		if i > 0 {
			page += ".PP\n"
		}
		page += roff(paragraph) + "\n"
	}
	for i, o := range c.options() {
		if i == 0 {
			page += ".SH OPTIONS\n"
		}
		page += item(o.name, o.value, o.help)
	}
	if c.Name == "watch" {
		page += ".SH KEYS\n.PD 0\n"
		for _, key := range dashboard.Keys() {
			page += item(key[0], "", key[1])
		}
		page += ".PD\n"
	}
	if c.Name == "up" {
		page += ".SH KEYS\nEach is pressed with Alt.\n"
		for _, key := range session.Keys {
			page += item(key[0], "", key[1])
		}
	}
	if len(c.examples) > 0 {
		page += ".SH EXAMPLES\n.EX\n" + roff(strings.Join(c.examples, "\n")) + "\n.EE\n"
	}
	return page + ".SH SEE ALSO\n.BR fl (1)\n"
}

func TestManual(t *testing.T) {
	dir, a := filepath.Join(testkit.Root(), "man"), newApp()
	pages := map[string]string{}
	var commands, settings string
	for _, g := range a.groups() {
		if g.title == "" {
			continue
		}
		commands += ".SS " + g.title + "\n"
		for _, c := range g.commands {
			pages["fl-"+c.Name+".1"] = commandPage(c)
			commands += item("fl-"+c.Name+"(1)", "", c.ShortHelp)
		}
	}
	for _, s := range config.All {
		help := s.Help
		if s.Default != "" {
			help += " (default: " + s.Default + ")"
		}
		settings += item(s.Name, s.Value, help)
	}
	for name, part := range map[string]string{"fl.1": commands, "fl-settings.5": settings} {
		old, _ := os.ReadFile(filepath.Join(dir, name))
		if pages[name] = generated.ReplaceAllString(string(old), "${1}"+strings.ReplaceAll(part, "$", "$$")+"${2}"); !generated.Match(old) {
			t.Errorf("man/%s has lost its marks", name)
		}
	}
	for name, page := range pages {
		if *update {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(page), 0o666); err != nil {
				t.Fatal(err)
			}
		} else if old, _ := os.ReadFile(filepath.Join(dir, name)); string(old) != page {
			t.Errorf("man/%s is stale; run: make man", name)
		}
	}
	all, _ := filepath.Glob(filepath.Join(dir, "*.1"))
	for _, path := range all {
		if pages[filepath.Base(path)] == "" {
			t.Errorf("%s is the page of no command", path)
		}
	}
}

func TestManualPagesAreWellFormed(t *testing.T) {
	if _, err := exec.LookPath("groff"); err != nil {
		testkit.Missing(t, "groff", "install it with your package manager")
	}
	if warnings := testkit.Sh(t, filepath.Join(testkit.Root(), "man"), `for page in *; do groff -Kutf8 -Tutf8 -t -man -ww -z "$page"; done`); warnings != "" {
		t.Error(warnings)
	}
}

// A dependency that works in its init makes every hook and prompt pay. Allocation tells, and does not vary as time does.
func TestStartUpDoesLittle(t *testing.T) {
	cmd := exec.Command(filepath.Join(systemBin(), "fl"), "version")
	cmd.Env = []string{"GODEBUG=inittrace=1"}
	out, _ := cmd.CombinedOutput()
	var total int
	for _, match := range regexp.MustCompile(`(\d+) bytes`).FindAllStringSubmatch(string(out), -1) {
		var n int
		_, _ = fmt.Sscan(match[1], &n)
		total += n
	}
	if total == 0 || total > 400<<10 {
		t.Errorf("package initialisation allocates %d bytes:\n%s", total, out)
	}
	if graph := testkit.Sh(t, testkit.Root(), "cat go.mod"); strings.Contains(graph, "go-runewidth v0.0.27") {
		t.Error("go-runewidth v0.0.27 spends over 20 ms in init")
	}
}
