package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"fl/lib/config"
	"fl/lib/dev/testkit"
	"fl/lib/fault"
)

// readLine reads a command line, less its "fl", as dispatch does, and runs nothing.
func readLine(line string) (*command, []string, error) {
	_, _, args, err := leading(strings.Fields(line))
	if err != nil {
		return nil, nil, err
	}
	return newApp().read(args)
}

// manualPage returns a page with the escapes of its characters undone.
func manualPage(t testkit.T, name string) string {
	page, err := os.ReadFile(filepath.Join(testkit.Root(), "man", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReplacer(`\e`, `\`, `\-`, "-", `\(aq`, "'", `\(ti`, "~", `\&`, "").Replace(string(page))
}

func TestFlagsMayComeBeforeTheCommand(t *testing.T) {
	for line, want := range map[string]string{
		"--target develop":              "watch --target develop --",
		"--target=develop --all":        "watch --target=develop --all --",
		"--target spawn":                "watch --target spawn --",
		"-C dir --target develop spawn": "spawn --target develop --",
		"--json --all ls -q":            "ls --json --all -q --",
		"--target develop merge a":      "merge --target develop -- a",
		"--version":                     "version --",
	} {
		c, args, err := readLine(line)
		if err != nil {
			t.Errorf("fl %s: %v", line, err)
			continue
		}
		if got := c.Name + " " + strings.Join(args, " "); got != want {
			t.Errorf("fl %s is read as %q, want %q", line, got, want)
		}
	}
}

func TestHints(t *testing.T) {
	for line, want := range map[string]string{
		"kill a":                     "use: fl rm",
		"apply a":                    "use: fl merge",
		"list --format json":         "use: fl ls",
		"add --worktree":             "use: fl spawn",
		"--main develop":             "use: fl watch --target BRANCH",
		"--main=develop spawn x":     "use: fl spawn --target BRANCH",
		"spawn x --main develop":     "use: fl spawn --target BRANCH",
		"ls --main develop":          "use: fl watch --target BRANCH",
		"spawn --format json":        "use: fl spawn --json",
		"spawn --cwd=/repo":          "use: fl -C DIR spawn",
		"ls -C /repo":                "use: fl -C DIR ls",
		"-v":                         "use: fl version",
		"serve --default-branch dev": "use: fl serve --target BRANCH",
		"serve --force-tmux":         "use: fl up --mux tmux",
		"--port 4000":                "use: fl serve --port",
		"--branch b plans list":      "use: fl plans --branch",
		"spawn --port 4000":          "--port is a flag of fl serve; see: fl help spawn",
		"ls --stat":                  `did you mean "--state"?`,
		"spawn --agnet=codex":        `did you mean "--agent"?`,
		"--traget develop":           `did you mean "--target"?`,
		"--target":                   "see: fl help watch",
		"--target develop mrege":     `did you mean "merge"?`,
		"--nothing-like-it":          "see: fl help",
	} {
		_, _, err := readLine(line)
		if hint := fault.HintOf(err); fault.CodeOf(err) != fault.Usage || !strings.HasSuffix(hint, want) {
			t.Errorf("fl %s: %v, with the hint %q, want %q", line, err, hint, want)
		}
	}
}

func TestEachHintNamesWhatExists(t *testing.T) {
	commands := append(newApp().public(), nil)
	for _, n := range otherNames() {
		lines := map[string]bool{}
		for _, typed := range commands {
			lines[strings.Join(n.line(typed), " ")] = true
		}
		for line := range lines {
			if _, _, err := readLine(line); err != nil {
				t.Errorf("the hint for %s offers fl %s: %v", n.typed, line, err)
			}
		}
		if _, _, err := readLine("ls " + n.typed); isFlag(n.typed) && err == nil {
			t.Errorf("%s is a flag of fl's", n.typed)
		}
		if _, _, err := readLine(n.typed); !isFlag(n.typed) && err == nil {
			t.Errorf("%s is a command of fl's", n.typed)
		}
	}
}

// Each flag of the three tools is fl's too, or gets a hint that leads to one of fl's, wherever it is given.
func TestEveryFlagOfTheOtherToolsLeadsSomewhere(t *testing.T) {
	const flags = `--main --agent --branch --base --branch-prefix --count --file --format --cwd --worktree
		-p --port -H --host -u --ui -w --workdir -P --password --default-branch --terminal-session-mode --force-tmux --no-tmux
		--show-password --ngrok-api-key --ngrok-domain --save -v --org --repo --plan-id`
	leads := regexp.MustCompile(`use: fl |is a flag of fl `)
	for name := range strings.FieldsSeq(flags) {
		for _, form := range []string{"F", "F=1", "F 1 spawn", "spawn F=1", "serve F=1", "up F 1"} {
			line := strings.Replace(form, "F", name, 1)
			_, _, err := readLine(line)
			if err == nil {
				continue
			}
			if hint := fault.HintOf(err); fault.CodeOf(err) != fault.Usage || !leads.MatchString(hint) {
				t.Errorf("fl %s: %v, with the hint %q", line, err, hint)
			}
		}
	}
}

func TestSwitchingPageOffersWhatExists(t *testing.T) {
	page := manualPage(t, "fl-switching.7")
	offers := regexp.MustCompile(`(?m)(?:\t|^\.BR? "?)fl ([^"(\n]+)`).FindAllStringSubmatch(page, -1)
	if len(offers) < 20 {
		t.Fatalf("found only %d command lines", len(offers))
	}
	for _, offer := range offers {
		if _, _, err := readLine(offer[1]); err != nil {
			t.Errorf("fl %s: %v", offer[1], err)
		}
	}
	_, settings, _ := strings.Cut(page, ".SS Settings")
	cells := regexp.MustCompile(`\t(?:FL_)?(.+)`).FindAllStringSubmatch(settings, -1)
	if len(cells) == 0 {
		t.Fatal("found no settings")
	}
	for _, cell := range cells {
		name := strings.ToLower(strings.ReplaceAll(cell[1], "_", "-"))
		if !slices.ContainsFunc(config.All, func(s config.Setting) bool { return s.Name == name }) {
			t.Errorf("there is no setting %s", name)
		}
	}
}
