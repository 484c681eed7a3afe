package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"fl/lib/dev/testkit"
)

// packageRows returns the row of each package in the table of lib/README.md.
func packageRows(t *testing.T) map[string]int {
	readme, err := os.ReadFile(filepath.Join(testkit.Root(), "lib/README.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(readme), "## Packages")
	section, _, _ = strings.Cut(section, "\n## ")
	rows := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(section, -1) {
		for _, name := range regexp.MustCompile(`[\w/]+`).FindAllString(cell, -1) {
			rows["fl/lib/"+name] = row
		}
	}
	return rows
}

func TestImportsPointDownTheMap(t *testing.T) {
	rows := packageRows(t)
	list := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".")
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		if !strings.HasPrefix(paths[0], "fl/lib/") {
			continue
		}
		row, listed := rows[paths[0]]
		if !listed {
			t.Errorf("%s is not in lib/README.md", paths[0])
		}
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, "fl/lib/") && rows[imported] <= row {
				t.Errorf("%s imports %s, which is not below it", paths[0], imported)
			}
		}
	}
}
