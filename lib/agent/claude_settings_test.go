package agent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestClaudeLeavesAWrappersSettingsAlone(t *testing.T) {
	rest, values := claudeCutCommand(strings.Fields("box --settings box.json -- /bin/claude --settings a --verbose --settings=b"))
	if got, want := strings.Join(rest, " "), "box --settings box.json -- /bin/claude --verbose"; got != want {
		t.Errorf("the command is %q, want %q", got, want)
	}
	if !slices.Equal(values, []string{"a", "b"}) {
		t.Errorf("the values are %q", values)
	}
}

func TestClaudeReadsSettings(t *testing.T) {
	top := t.TempDir()
	files := map[string]string{
		"task/web/both.json": `{"model":"the task's"}`,
		"repo/web/both.json": `{"model":"the user's"}`,
		"repo/web/own.json":  "\ufeff{\r\n\"permissions\":{\"deny\":[\"Read(/a)\",\"Read(//b)\",\"Read(c)\",\"Bash(/d)\"]}\r\n}\r\n",
		"box.json":           `{"sandbox":{"filesystem":{"denyRead":["./a","/b","~/c"]}}}`,
		"login.json":         `{"token":"hidden"}`,
		"empty.json":         "\n",
		"list.json":          "[]",
	}
	for name, content := range files {
		path := filepath.Join(top, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(top+"/login.json", top+"/task/web/link.json"); err != nil {
		t.Fatal(err)
	}

	for _, c := range []struct {
		name, want string
		values     []string
		stranger   bool
	}{
		{name: "merged", values: []string{`{"a":[1],"b":{"c":1,"d":1}}`, `{"a":[2.0],"b":{"c":2,"d":null}}`}, want: `{"a":[1,2.0],"b":{"c":2,"d":1}}`},
		{name: "the task's file first", values: []string{"both.json"}, want: "the task's"},
		{name: "rules keep their root", values: []string{"own.json"}, want: `["Read(/TOP/task/web/a)","Read(//b)","Read(c)","Bash(/d)"]`},
		{name: "so do the sandbox's paths", values: []string{top + "/box.json"}, want: `["TOP/a","/b","~/c"]`},
		{name: "an empty file", values: []string{top + "/empty.json"}, want: "{}"},
		{name: "a link out of the worktree", values: []string{"link.json"}, want: "cannot read link.json"},
		{name: "a stranger's file", values: []string{"both.json"}, stranger: true, want: "not yours"},
		{name: "no object", values: []string{top + "/list.json"}, want: "unexpected array"},
		{name: "hooks that cannot be added to", values: []string{`{"hooks":{"Stop":3}}`}, want: "unexpected number at .hooks"},
		{name: "cut short", values: []string{`{"a":`}, want: "its JSON does not parse: line 1"},
		{name: "no value", values: []string{""}, want: "has no value"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := Launch{Dir: top + "/task/web", Subdir: "web", Repo: top + "/repo"}
			if c.stranger {
				l.Repo = ""
			}
			settings, err := claudeReadSettings(l, c.values)
			got, _ := json.Marshal(settings)
			if err != nil {
				got = []byte(err.Error())
			}
			if !strings.Contains(strings.ReplaceAll(string(got), top, "TOP"), c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
