package state

import (
	"encoding/json"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"fl/lib/proc"
)

func verifiedBy(verifier proc.ID, verdict Verdict) *Records {
	task := &Task{ID: "a", Verification: &Verification{Verifier: verifier, Verdict: verdict}}
	return &Records{Version: Format, Tasks: []*Task{task}}
}

func loadVerification(t *testing.T, store Store) *Verification {
	t.Helper()
	records, err := store.Load()
	if err != nil {
		t.Fatal(err)
	}
	return records.Task("a").Verification
}

func TestLoadTellsWhetherAVerifierHasEnded(t *testing.T) {
	running := proc.Identify(os.Getpid())
	gone := proc.ID{PID: running.PID, Start: "earlier"}
	for verifier, want := range map[proc.ID]bool{running: false, gone: true, {}: true} {
		store := Store{Dir: t.TempDir()}
		if err := store.save(verifiedBy(verifier, "")); err != nil {
			t.Fatal(err)
		}
		if got := loadVerification(t, store).VerifierEnded; got != want {
			t.Errorf("verifier %v: ended is %t, want %t", verifier, got, want)
		}
	}
}

// The first reading comes through a named pipe, which is closed only once the verdict has been saved in its place.
func TestVerdictSavedDuringALoadIsRead(t *testing.T) {
	gone := proc.ID{PID: os.Getpid(), Start: "earlier"}
	for _, open := range []Verdict{"", HandedBack} {
		store := Store{Dir: t.TempDir()}
		if err := unix.Mkfifo(store.File(), 0o600); err != nil {
			t.Fatal(err)
		}
		go func() {
			pipe, err := os.OpenFile(store.File(), os.O_WRONLY, 0)
			if err != nil {
				t.Error(err)
				return
			}
			defer pipe.Close()
			if err := json.NewEncoder(pipe).Encode(verifiedBy(gone, open)); err != nil {
				t.Error(err)
			}
			if err := store.save(verifiedBy(gone, Stuck)); err != nil {
				t.Error(err)
			}
		}()
		if got := loadVerification(t, store).Verdict; got != Stuck {
			t.Errorf("after %q, the verdict is %q, want %q", open, got, Stuck)
		}
	}
}
