package agent

import (
	"path/filepath"
	"strings"
	"testing"

	"fl/lib/fsutil"
)

func TestTheUsersStatusLineIsKept(t *testing.T) {
	k, l := Named("claude"), Launch{Self: "fl", Dir: t.TempDir(), Repo: t.TempDir()}
	k.Home = t.TempDir()
	expect := func(command string) {
		t.Helper()
		line := claudeStatusLine(k, l, nil)
		got, _ := line["command"].(string)
		if !strings.Contains(got, "\n"+command+"\n") || line["padding"] == nil {
			t.Errorf("got %v, want %s and its padding", line, command)
		}
	}
	for _, file := range [][2]string{
		{filepath.Join(k.Home, "settings.json"), "users"},
		{filepath.Join(l.Dir, ".claude/settings.json"), "projects"},
		{filepath.Join(l.Repo, ".claude/settings.local.json"), "locals"},
	} {
		if err := fsutil.Replace(file[0], []byte(`{"statusLine":{"padding":2,"command":"`+file[1]+`"}}`)); err != nil {
			t.Fatal(err)
		}
		expect(file[1])
	}
	l.Args = []string{"--setting-sources", "user"}
	expect("users")
	k.wrapped = true
	if line := claudeStatusLine(k, l, nil); line != nil {
		t.Errorf("behind a wrapper, the user's is replaced by %v", line)
	}
}
