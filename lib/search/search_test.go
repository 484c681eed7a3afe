package search

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"fl/lib/fsutil"
)

const conversation = `{"type":"user","message":{"content":"Fix the Login\nplease"}}
{"type":"assistant","message":{"content":[{"type":"text","text":"a \"b\" \u003cc\u003e caf\u00e9 x\/y\nnext \u001b[31mred"}]}}
{"type":"assistant","message":{"content":[{"type":"tool_use","name":"Bash","input":{"command":"make login"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":"login output"}]}}
{"type":"user","message":{"content":[{"type":"tool_result","content":"no"},{"type":"text","text":"do otherwise"}]}}
{"type":"user","message":{"content":"please"}}
{"type":"assistant","message":{"content":"half written login"}}`

func TestMatchesWhatTheUserSaw(t *testing.T) {
	path := filepath.Join(t.TempDir(), "one.jsonl")
	if err := fsutil.Replace(path, []byte(conversation)); err != nil {
		t.Fatal(err)
	}
	const escaped = `agent a "b" <c> café x/y`
	for pattern, want := range map[string]string{
		`login`:               "tool Bash: make login",
		`(?i)LOGIN`:           "user Fix the Login|tool Bash: make login",
		`Bash: make`:          "tool Bash: make login",
		`please`:              "user please|user please",
		`"b" <c>`:             escaped,
		`café x/y$`:           escaped,
		`^next`:               "agent next red",
		`other(wise|s)|caf.`:  escaped + "|user do otherwise",
		`(absent)?otherwise`:  "user do otherwise",
		`absent|^[d-e]. `:     "user do otherwise",
		`content|u003c|nnext`: "",
	} {
		p, err := Compile(pattern, Options{})
		if err != nil {
			t.Fatal(err)
		}
		said, err := p.in(t.Context(), "Fix the Login\nplease", []transcript{{format: "claude", path: path}})
		var got []string
		for _, line := range said {
			got = append(got, string(line.By)+" "+line.Text)
		}
		if err != nil || strings.Join(got, "|") != want {
			t.Errorf("%s found %q (%v), want %q", pattern, got, err, want)
		}
	}
}

func TestLowerASCIIChangesOnlyCapitals(t *testing.T) {
	for b := range 256 {
		want := byte(b)
		if 'A' <= b && b <= 'Z' {
			want += 'a' - 'A'
		}
		if got := lowerASCII(bytes.Repeat([]byte{byte(b)}, 11)); !bytes.Equal(got, bytes.Repeat([]byte{want}, 11)) {
			t.Errorf("%#x became %x", b, got)
		}
	}
}
