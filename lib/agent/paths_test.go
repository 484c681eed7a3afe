package agent

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"fl/lib/state"
)

func TestOnlyPlainFilesAreTranscripts(t *testing.T) {
	home := t.TempDir()
	dir := filepath.Join(home, "projects", "work")
	plain, pipe, link := filepath.Join(dir, "plain.jsonl"), filepath.Join(dir, "pipe.jsonl"), filepath.Join(dir, "link.jsonl")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(plain, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(pipe, link); err != nil {
		t.Fatal(err)
	}
	kind := Named("claude")
	kind.Home = home
	for id, want := range map[string]string{"plain": plain, "pipe": "", "link": ""} {
		for _, told := range []string{"", filepath.Join(dir, id+".jsonl")} {
			if got := kind.Transcript(state.Conversation{ID: id, Transcript: told}); got != want {
				t.Errorf("the transcript of %s, told as %q, is %q, want %q", id, told, got, want)
			}
		}
	}
	if got := filesBelow(home, ".jsonl"); !slices.Equal(got, []string{plain}) {
		t.Errorf("the files below the home are %q", got)
	}
}
