package web

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"fl/lib/dev/testkit"
	"fl/lib/fleet"
)

var update = flag.Bool("update", false, "rewrite the page's generated types instead of comparing with them")

func TestPageTypesMatchRow(t *testing.T) {
	const file = "page/src/row.ts"
	want := "// Generated from fleet.Row by make man. fl-json(5) describes the fields.\n\n" +
		"export interface Task " + typeScript(t, reflect.TypeFor[fleet.Row](), "") + "\n"
	if *update {
		if err := os.WriteFile(file, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if string(got) != want {
		t.Errorf("%s differs from fleet.Row; run make man. It should be:\n%s", file, want)
	}
}

// typeScript returns the type of the JSON that a Go type is encoded as. A list is taken never to be null.
func typeScript(t *testing.T, goType reflect.Type, indent string) string {
	switch goType {
	case reflect.TypeFor[string](), reflect.TypeFor[time.Time]():
		return "string"
	case reflect.TypeFor[fleet.NullString]():
		return "string | null"
	}
	switch goType.Kind() {
	case reflect.Bool:
		return "boolean"
	case reflect.Int, reflect.Int64, reflect.Float64:
		return "number"
	case reflect.String:
		return strings.Join(constantsOf(t, goType), " | ")
	case reflect.Pointer:
		return typeScript(t, goType.Elem(), indent) + " | null"
	case reflect.Slice:
		return "Array<" + typeScript(t, goType.Elem(), indent) + ">"
	case reflect.Struct:
		return "{\n" + members(t, goType, indent+"  ") + indent + "}"
	}
	t.Fatalf("no TypeScript type is known for %v", goType)
	return ""
}

func members(t *testing.T, structType reflect.Type, indent string) string {
	var lines strings.Builder
	for field := range structType.Fields() {
		name := field.Tag.Get("json")
		if !token.IsIdentifier(name) {
			t.Fatalf("%v.%s must be published under a plain name, and never be left out; its tag is %q", structType, field.Name, name)
		}
		fmt.Fprintf(&lines, "%s%s: %s;\n", indent, name, typeScript(t, field.Type, indent))
	}
	return lines.String()
}

// constantsOf returns the quoted values of a string type, from the source of its package.
func constantsOf(t *testing.T, stringType reflect.Type) (values []string) {
	dir := filepath.Join(testkit.Root(), strings.TrimPrefix(stringType.PkgPath(), "fl/"))
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || fmt.Sprint(spec.Type) != stringType.Name() {
				continue
			}
			for _, value := range spec.Values {
				if literal, ok := value.(*ast.BasicLit); ok {
					values = append(values, literal.Value)
				}
			}
		}
	}
	if len(values) == 0 {
		t.Fatalf("%v has no constants in %s", stringType, dir)
	}
	return values
}
