package config

import (
	"slices"
	"strings"
	"testing"
)

func parsed(t *testing.T, content string) Config {
	t.Helper()
	c, err := parse("config.toml", []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEachSourceOutranksTheNext(t *testing.T) {
	t.Setenv(Mux.EnvName(), "")
	var c Config
	for _, step := range []struct {
		add  func()
		want string
	}{
		{func() {}, "auto"},
		{func() { c = parsed(t, `mux = "file"`) }, "file"},
		{func() { c.Git = map[string]string{"fl.mux": "git"} }, "git"},
		{func() { t.Setenv("FL_MUX", "environment") }, "environment"},
		{func() { c.Overrides = map[string]string{"mux": "flag"} }, "flag"},
		{func() { c.Overrides["mux"] = "" }, ""},
	} {
		step.add()
		if got := c.Get(Mux); got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	t.Setenv(CheckKeep.EnvName(), "")
	for _, content := range []string{
		"check-keep = \"a,b\"\n",
		"\ufeff\r\n\r\ncheck-keep = \"a, b\"\r\n",
		"CHECK_KEEP = 'a b'",
		`check-keep = ["a", "b"]`,
	} {
		if got := parsed(t, content).List(CheckKeep); !slices.Equal(got, []string{"a", "b"}) {
			t.Errorf("%q: got %q", content, got)
		}
	}
}

func TestABadFileNamesTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"\nagent = claude":                "config.toml:2:",
		`agnet = "x"`:                     `unknown setting "agnet"`,
		"nerd-font = true\nnerd_font = 1": "nerd-font is set twice",
		`check = ["make"]`:                "check is not text",
		"[agents.x]\ncomand = [\"x\"]":    `unknown key "comand"`,
		"[agents.x]\ncommand = \"x --y\"": "command is not a list",
	} {
		_, err := parse("config.toml", []byte(content))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func given(s Setting, value string) Config {
	return Config{Overrides: map[string]string{s.Name: value}}
}

func TestSwitches(t *testing.T) {
	for value, want := range map[string]bool{"true": true, "Yes": true, "ON": true, "1": true, "no": false, "0": false, "": false} {
		if got, err := given(Yolo, " "+value+" ").On(Yolo); got != want || err != nil {
			t.Errorf("%q: got %t, %v", value, got, err)
		}
	}
	if on, err := given(Yolo, "perhaps").On(Yolo); on || err == nil {
		t.Errorf("perhaps: got %t, %v", on, err)
	}
}

func TestCounts(t *testing.T) {
	for value, want := range map[string]int{"150000": 150000, "150,000": 150000, "150K": 150000, "0": 0, "-1": 0, "many": 0} {
		got, err := given(SmartZone, value).Count(SmartZone)
		if got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v", value, got, err)
		}
	}
}

func TestOrGivesWayToEverySource(t *testing.T) {
	t.Setenv(Wrap.EnvName(), "")
	if got := (Config{}).Or(Wrap, "recorded").Get(Wrap); got != "recorded" {
		t.Errorf("with no source: got %q", got)
	}
	if got := parsed(t, `wrap = "file"`).Or(Wrap, "recorded").Get(Wrap); got != "file" {
		t.Errorf("with a file: got %q", got)
	}
}
