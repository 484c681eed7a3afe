package fsutil_test

import (
	"testing"

	"fl/lib/fsutil"
)

func TestRepoint(t *testing.T) {
	const from, to = "/src/app", "/src/app/tasks/a"
	changed := map[string]string{
		"/src/app":                        "/src/app/tasks/a",
		"PATH=/src/app/bin:/bin:/src/app": "PATH=/src/app/tasks/a/bin:/bin:/src/app/tasks/a",
		`{"dir": "/src/app"}`:             `{"dir": "/src/app/tasks/a"}`,
		"#!/src/app/.venv/bin/python\n":   "#!/src/app/tasks/a/.venv/bin/python\n",
		"file:///src/app/lib":             "file:///src/app/tasks/a/lib",
		"cc -I/src/app/include":           "cc -I/src/app/tasks/a/include",
		"/src/app/.github":                "/src/app/tasks/a/.github",
	}
	for text, want := range changed {
		if got := fsutil.Repoint(text, from, to); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"", "/src/apple", "/src/app.old/x", "/mnt/src/app", "/src/app/.git/hooks", "/src/app/tasks/a/x"} {
		if got := fsutil.Repoint(text, from, to); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestPathSet(t *testing.T) {
	set := fsutil.NewPathSet([]string{"top", "a/b/file", "a/b/other", "x/build/"})
	tests := []struct {
		path            string
		covers, isBelow bool
	}{
		{path: "top", covers: true},
		{path: "a/b/file", covers: true},
		{path: "x/build", covers: true},
		{path: "x/build/", covers: true},
		{path: "x/build/deep/file", covers: true},
		{path: "a", isBelow: true},
		{path: "a/b", isBelow: true},
		{path: "x", isBelow: true},
		{path: "x/builder"},
		{path: "b/file"},
		{path: ""},
	}
	for _, test := range tests {
		if got := set.Covers(test.path); got != test.covers {
			t.Errorf("Covers(%q) is %t", test.path, got)
		}
		if got := set.IsBelow(test.path); got != test.isBelow {
			t.Errorf("IsBelow(%q) is %t", test.path, got)
		}
	}
}
