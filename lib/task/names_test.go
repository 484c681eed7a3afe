package task

import (
	"strings"
	"testing"

	"fl/lib/dev/testkit"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/state"
)

func branches(names ...string) git.Refs {
	refs := git.Refs{Tips: map[string]string{}}
	for _, name := range names {
		refs.Tips[name] = "commit"
	}
	return refs
}

func TestSlug(t *testing.T) {
	tests := []struct{ prompt, want string }{
		{prompt: "Fix the login bug!", want: "fix-login-bug"},
		{prompt: "Hi, can you please add a test for the parser?", want: "add-test-parser"},
		{prompt: "I'd like you to try plan A", want: "plan-a"},
		{prompt: "Fix https://example.com/o/r/issues/123", want: "fix-123"},
		{prompt: "\x1b[1;32mFAIL\x1b[0m in login", want: "fail-login"},
		{prompt: "\x1b[?25l\x1b[1G\x1b]8;;http://x/y\aFAIL\x1b]8;;\a\x1b(B\x1b[m in login", want: "fail-login"},
		{prompt: "can you?", want: "can-you"},
		{prompt: "one two six ten more", want: "one-two-six-ten"},
		{prompt: "don't drop Ann’s keys", want: "dont-drop-anns-keys"},
		{prompt: "--force ../a.lock", want: "force-a-lock"},
		{prompt: "Исправь вход", want: "исправь-вход"},
		{prompt: "हिंदी में", want: "हिंदी-में"},
		{prompt: "\u26a0\ufe0f flaky test", want: "flaky-test"},
		{prompt: "", want: "task"},
		{prompt: "?! 🎉", want: "task"},
		{prompt: strings.Repeat("語", 40) + " b", want: strings.Repeat("語", 24)},
		{prompt: strings.Repeat("a", 22) + " b c", want: strings.Repeat("a", 22) + "-b"},
		{prompt: strings.Repeat("a", 22) + " bb c", want: strings.Repeat("a", 22)},
	}
	for _, test := range tests {
		if got := Slug(test.prompt); got != test.want {
			t.Errorf("%q: got %q, want %q", test.prompt, got, test.want)
		}
	}
}

func TestDistinctSlug(t *testing.T) {
	const start = "Please fix the failing test in the module for "
	tasks := []*fleet.Task{{Task: state.Task{Name: Slug(start + "auth"), Summary: start + "auth"}}}
	for prompt, want := range map[string]string{
		start + "auth":    "fix-failing-test-module",
		start + "billing": "fix-failing-test-billing",
		"Fix the build":   "fix-build",
	} {
		if got := DistinctSlug(prompt, tasks); got != want {
			t.Errorf("%q: got %q, want %q", prompt, got, want)
		}
	}
}

func TestCheckName(t *testing.T) {
	testkit.Isolate(t)
	for _, name := range []string{"auth", "feature/auth", "修正", "head", "a@b", strings.Repeat("a", 200)} {
		if err := CheckName(t.Context(), name); err != nil {
			t.Errorf("%q: %v", name, err)
		}
	}
	for _, name := range []string{"", "a b", "a..b", "a.lock", "a/", "-a", "HEAD", "@", "a\u009b", strings.Repeat("a", 201)} {
		err := CheckName(t.Context(), name)
		if fault.CodeOf(err) != fault.Usage {
			t.Errorf("%q: got %v, want a usage error", name, err)
		}
	}
}

func TestClashingBranch(t *testing.T) {
	refs := branches("Main", "feature/auth")
	tests := []struct{ name, want string }{
		{name: "Main", want: "Main"},
		{name: "main", want: "Main"},
		{name: "main/fix", want: "Main"},
		{name: "Feature", want: "feature/auth"},
		{name: "mainly"},
		{name: "feature/other"},
	}
	for _, test := range tests {
		if got := ClashingBranch(refs, test.name); got != test.want {
			t.Errorf("%q: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestFreeName(t *testing.T) {
	refs := branches("main", "auth-2", "feature/auth")
	tasks := []*fleet.Task{
		{Task: state.Task{Name: "Auth"}},
		{Task: state.Task{Name: "landed"}, Removed: true},
	}
	tests := []struct{ name, want string }{
		{name: "new", want: "new"},
		{name: "landed", want: "landed"},
		{name: "auth", want: "auth-3"},
		{name: "feature", want: "feature-2"},
		{name: "feature/auth", want: "feature/auth-2"},
		{name: "main/fix", want: "main-fix"},
	}
	for _, test := range tests {
		if got := FreeName(test.name, tasks, refs); got != test.want {
			t.Errorf("%q: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestFreePath(t *testing.T) {
	root := testkit.Isolate(t)
	testkit.Sh(t, root, "mkdir -p real/OnDisk; ln -s real link")
	taken := []string{root + "/link/gone", root + "/link/gone-2", root + "/real/resolved", root + "/other/elsewhere"}
	tests := []struct{ dir, name, want string }{
		{dir: "link", name: "feature/auth", want: "link/feature-auth"},
		{dir: "link", name: "ondisk", want: "link/ondisk-2"},
		{dir: "link", name: "gone", want: "link/gone-3"},
		{dir: "link", name: "resolved", want: "link/resolved-2"},
		{dir: "link", name: "elsewhere", want: "link/elsewhere"},
		{dir: "other", name: "elsewhere", want: "other/elsewhere-2"},
	}
	for _, test := range tests {
		pathOf := func(word string) string { return root + "/" + test.dir + "/" + word }
		got := FreePath(layout.Folders{}.Word(test.name), pathOf, taken)
		if want := root + "/" + test.want; got != want {
			t.Errorf("%q in %s: got %q, want %q", test.name, test.dir, got, want)
		}
	}
}
