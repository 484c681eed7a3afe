package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"fl/lib/dev/testkit"
)

const recipesPage = "fl-recipes.7"

// recipes returns the examples of fl-recipes(7), by the name in the comment above each.
// They are indented, as they are when a user copies them from the manual.
func recipes(t testkit.T) map[string]string {
	named := map[string]string{}
	example := regexp.MustCompile(`(?s)\.\\" recipe: (\S+)\n\.EX\n(.*?)\.EE\n`)
	for _, match := range example.FindAllStringSubmatch(manualPage(t, recipesPage), -1) {
		named[match[1]] = regexp.MustCompile(`(?m)^.`).ReplaceAllString(match[2], "    $0")
	}
	return named
}

// recipe NAME [FILE] runs an example of fl-recipes(7), or writes it to a file.
func recipe(ts *testscript.TestScript, neg bool, args []string) {
	script, found := recipes(ts.Value("t").(testscript.T))[args[0]]
	if !found {
		ts.Fatalf("%s has no recipe %s", recipesPage, args[0])
	}
	if len(args) == 2 {
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(script), 0o600))
		return
	}
	program("sh", "-ec")(ts, neg, []string{script})
}

// needvenv is need for Python's virtual environments, which Debian packages apart from python3.
func needVenv(ts *testscript.TestScript, _ bool, _ []string) {
	if ts.Exec("python3", "-c", "import ensurepip") != nil {
		testkit.Missing(ts.Value("t").(testscript.T), "Python's venv", "install python3-venv with your package manager")
	}
}

func TestEveryRecipeIsRun(t *testing.T) {
	named := recipes(t)
	if examples := strings.Count(manualPage(t, recipesPage), "\n.EX\n"); examples != len(named) {
		t.Errorf("%s has %d examples, and %d names for them", recipesPage, examples, len(named))
	}
	files, err := filepath.Glob("testdata/manual/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		story, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, use := range regexp.MustCompile(`(?m)^recipe (\S+)`).FindAllSubmatch(story, -1) {
			delete(named, string(use[1]))
		}
	}
	for name := range named {
		t.Errorf("no story runs the recipe %s", name)
	}
}

// TestFirstSteps does what the recipes and the demo tell a new user to.
func TestFirstSteps(t *testing.T) { runScripts(t, "testdata/manual") }
