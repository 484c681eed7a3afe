package trash

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"fl/lib/state"
)

func TestWhatExpiryKeeps(t *testing.T) {
	for _, test := range []struct {
		name     string
		removal  state.Removal
		lateWork bool
		want     verdict
	}{
		{name: "merged", want: dropAll},
		{name: "merged, and written to since", lateWork: true, want: keepLateWork},
		{name: "merged, with held files", removal: state.Removal{Irreplaceable: true}, want: keepAll},
		{name: "unmerged", removal: state.Removal{Unmerged: true}, want: dropIgnored},
		{name: "unmerged, and written to since", removal: state.Removal{Unmerged: true}, lateWork: true, want: keepLateWork},
		{name: "unmerged, with a nested repository", removal: state.Removal{Unmerged: true, Irreplaceable: true}, want: keepAll},
		{name: "stripped", removal: state.Removal{Unmerged: true, Stripped: true}, want: keepWork},
		{name: "stripped, and written to since", removal: state.Removal{Unmerged: true, Stripped: true}, lateWork: true, want: keepLateWork},
		{name: "only refs are left", removal: state.Removal{Unmerged: true, Expired: true}, lateWork: true, want: keepWork},
		{name: "late work that is already known", removal: state.Removal{Irreplaceable: true}, lateWork: true, want: keepAll},
	} {
		if got := judge(&test.removal, func() bool { return test.lateWork }); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestPurgeAndForceApplyOnlyWithin(t *testing.T) {
	asked := ExpiryOptions{Purge: true, Force: true, Within: func(t *state.Task) bool { return t.Repo == "/here" }}
	inside := asked.forTask(&state.Task{Repo: "/here"})
	if !inside.Force || !inside.isDue(0) {
		t.Error("the options do not apply within")
	}
	outside := asked.forTask(&state.Task{Repo: "/there"})
	if outside.Force || outside.isDue(retention-time.Second) {
		t.Error("the options apply to another repository")
	}
	if !outside.isDue(retention) {
		t.Error("old trash of another repository is not due")
	}
	unbounded := ExpiryOptions{Purge: true, Force: true}.forTask(&state.Task{})
	if unbounded.Force || unbounded.Purge {
		t.Error("the options apply with no Within")
	}
}

func TestInspectCache(t *testing.T) {
	before, after := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	for _, test := range []struct {
		name      string
		file      string
		installed time.Time
		want      cacheContent
	}{
		{name: "as installed", file: "left-pad/index.js", installed: after, want: toolOutput},
		{name: "edited", file: "left-pad/index.js", installed: before, want: handEdits},
		{name: "no known install", file: "left-pad/index.js", want: toolOutput},
		{name: "a tool's own cache", file: ".cache/babel.json", installed: before, want: toolOutput},
		{name: "a clone", file: "left-pad/.git/HEAD", installed: after, want: repoOrMount},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, test.file)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o666); err != nil {
			t.Fatal(err)
		}
		if got := inspectCache(dir, test.installed); got != test.want {
			t.Errorf("%s: got %d, want %d", test.name, got, test.want)
		}
	}
}
