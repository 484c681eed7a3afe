package text

import "testing"

func TestGist(t *testing.T) {
	for _, c := range []struct {
		reply, want string
		asks        bool
	}{
		{"", "", false},
		{"Fixed the redirect in `login.go`.\n\nAll tests pass.", "Fixed the redirect in `login.go`.", false},
		{"## Summary\n\nDone.\n\n- **Added** a test\n- Fixed it", "Done. Added a test", false},
		{"I fixed it. Should I also update the docs?", "Should I also update the docs?", true},
		{"It is fixed.\n\n**Keep v1.2 working?** 🙂", "Keep v1.2 working?", true},
		{"It is fixed.\n\nShall I push? It takes a minute.", "Shall I push?", true},
		{"Two ways.\n\nWhich is better?\n\n1. A cookie\n   that expires\n2. A header", "Which is better?", true},
		{"Open points:\n\n- Drop the old table?\n- Keep the index?", "Keep the index?", true},
		{"It is ready.\n\nRun this?\n\n```sh\nmake\n```", "Run this?", true},
		{"Both work. Let me know which you prefer.", "Let me know which you prefer.", true},
		{"直しました。テストも追加しますか？", "テストも追加しますか？", true},
		{"Why did it fail? The cache was stale.", "Why did it fail? The cache was stale.", false},
		{"Should I retry, I wondered?\n\nIt passes now.", "Should I retry, I wondered?", false},
		{"The pattern is now `colou?r? `", "The pattern is now `colou?r? `", false},
		{"It redirects to /login?next=/", "It redirects to /login?next=/", false},
		{"The dialog now says \"Are you sure?\"", "The dialog now says \"Are you sure?\"", false},
		{"The redirect is fixed.\n\nIs there anything else you need?", "The redirect is fixed.", false},
		{"The query is now:\n```sql\nwhere id = ?\n```", "The query is now:", false},
		{"```\nonly code\n```", "only code", false},
	} {
		if got := Gist(c.reply); got != c.want {
			t.Errorf("Gist(%q) = %q, want %q", c.reply, got, c.want)
		}
		if got := EndsWithQuestion(c.reply); got != c.asks {
			t.Errorf("EndsWithQuestion(%q) = %v", c.reply, got)
		}
	}
}
