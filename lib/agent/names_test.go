package agent

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestOnlyItsOwnFileKnowsAKindByName fails for a string that is a kind's name, its program or one of its variables.
// A kind's own files are NAME.go and NAME_*.go.
func TestOnlyItsOwnFileKnowsAKindByName(t *testing.T) {
	owners := map[string]string{}
	for _, p := range builtIn {
		for _, word := range append([]string{p.name, p.spec.Command[0], p.homeVariable}, p.sessionMarkers...) {
			owners[word] = "lib/agent/" + p.name
		}
	}
	delete(owners, "")

	root := os.DirFS("../..")
	seen := map[string]bool{}
	for _, path := range sourceFiles(t, root) {
		source, err := fs.ReadFile(root, path)
		if err != nil {
			t.Fatal(err)
		}
		for _, literal := range stringLiterals(source) {
			owner, known := owners[literal]
			isOwn := path == owner+".go" || strings.HasPrefix(path, owner+"_")
			if known && !isOwn {
				t.Errorf("%s has %q: put what it needs to know in the profile in %s.go", path, literal, owner)
			}
			seen[literal] = true
		}
	}
	for _, p := range builtIn {
		if !seen[p.name] {
			t.Errorf("the search missed the name of %s in its own file", p.name)
		}
	}
}

// sourceFiles lists the program's Go files, less those that must name agents: development tools, and agentrix's routes.
func sourceFiles(t *testing.T, root fs.FS) (paths []string) {
	t.Helper()
	exempt := []string{"lib/dev", "lib/web/agentrix", "lib/web/page/node_modules"}
	for _, top := range []string{"cmd", "lib"} {
		err := fs.WalkDir(root, top, func(path string, _ fs.DirEntry, err error) error {
			if slices.Contains(exempt, path) {
				return fs.SkipDir
			}
			if filepath.Ext(path) == ".go" && !strings.HasSuffix(path, "_test.go") {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func stringLiterals(source []byte) (literals []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for {
		_, kind, text := s.Scan()
		if kind == token.EOF {
			return literals
		}
		if literal, err := strconv.Unquote(text); kind == token.STRING && err == nil {
			literals = append(literals, literal)
		}
	}
}
