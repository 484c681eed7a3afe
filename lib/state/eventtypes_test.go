package state

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestEventTypesAreThoseThatAreLogged(t *testing.T) {
	found := map[string]bool{}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains([]string{"node_modules", "dev", "agent"}, entry.Name()) { // an agent's events are its hooks
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if literal, ok := eventTypeIn(node).(*ast.BasicLit); ok {
				name, _ := strconv.Unquote(literal.Value)
				found[name] = true
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	got, want := slices.Sorted(slices.Values(EventTypes)), slices.Sorted(maps.Keys(found))
	if !slices.Equal(got, want) {
		t.Errorf("EventTypes has %q, and the code logs %q", got, want)
	}
}

// eventTypeIn returns the type that a call gives an event, or that a launch is to log, or nil.
func eventTypeIn(node ast.Node) ast.Expr {
	switch node := node.(type) {
	case *ast.KeyValueExpr:
		if types.ExprString(node.Key) == "Event" {
			return node.Value
		}
	case *ast.CallExpr:
		switch types.ExprString(node.Fun) {
		case "NewEvent", "state.NewEvent":
			return node.Args[1]
		case "LogEvent", "task.LogEvent":
			return node.Args[2]
		}
	}
	return nil
}
