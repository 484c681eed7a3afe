package commitmsg

import (
	"strings"
	"testing"
)

var (
	user = Person{Name: "User", Email: "user@example.com"}
	ann  = Person{Name: "Ann", Email: "ann@example.com"}
)

func byUser(messages ...string) (commits []Commit) {
	for _, message := range messages {
		commits = append(commits, Commit{Message: message, Author: user})
	}
	return commits
}

func TestSquash(t *testing.T) {
	const good = "fix: keep the path\n\nIt was lost.\n\nFixes #123\nSigned-off-by: User <user@example.com>"
	for name, c := range map[string]struct {
		commits []Commit
		want    string
	}{
		"no commits":   {want: "Otherwise"},
		"one is whole": {commits: byUser(good), want: good},
		"only minor":   {commits: byUser("WIP", "typo\n\nReviewed-by: Ann"), want: "Otherwise\n\nReviewed-by: Ann"},
		"the feature leads": {
			commits: byUser("wip: start", "chore: tidy", "feat(ui): add it\n\nWhy.", "fixup! feat(ui): add it", "test: cover it"),
			want:    "feat(ui): add it\n\nWhy.\n\n* chore: tidy\n* test: cover it",
		},
		"amended": {commits: byUser("Add it", "amend! Add it\n\nAdd a flag\n\nWhy."), want: "Add a flag\n\nWhy."},
		"trailers once, and last": {
			commits: append(byUser(good), Commit{Message: "docs: say so\n\nMore.\n\nsigned-off-by: U <user@example.com>", Author: ann}),
			want: "fix: keep the path\n\nIt was lost.\n\n* docs: say so\n\nMore.\n\nFixes #123\n\n" +
				"Signed-off-by: User <user@example.com>\nCo-authored-by: Ann <ann@example.com>",
		},
	} {
		if got := Squash(c.commits, user, "Otherwise"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSubject(t *testing.T) {
	const chatty = "can you fix the login thing pls"
	for want, said := range map[string]Said{
		"Fix login redirect":        {Title: "Fix login redirect", Prompt: chatty},
		"Fixed the login redirect":  {Prompt: chatty, Reply: "Done! I've fixed the login redirect. Want me to add tests?"},
		"Update login.go":           {Title: chatty, Prompt: chatty, Files: []string{"src/login.go"}},
		"Add a flag for the colour": {Prompt: "hey, could you add a flag for the colour? thanks"},
		"Add numbers":               {Prompt: "Add numbers", Reply: "There are now three numbers."},
		"by-hand":                   {Name: "by-hand"},
	} {
		if got := said.Subject(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAReplyIsMadeFitToPublish(t *testing.T) {
	said := Said{Title: "Fix it", Folders: []string{"/srv/trees/a"}, Reply: strings.Join([]string{
		"## Summary",
		"The redirect in [login.go](/srv/trees/a/login.go) lost its query, because **the handler** in /srv/trees/a/web/h.go rebuilt the URL.",
		"- Keep the query\n- Read ~/notes/plan.md",
		"Run this:\n```\ngo test\n```",
		"Let me know if you want more. Which should I do next?\n1. Tests\n2. Docs",
	}, "\n\n")}
	const want = "Fix it\n\nThe redirect in login.go lost its query, because the handler in web/h.go\nrebuilt the URL.\n\n" +
		"- Keep the query\n- Read plan.md"
	if got := said.Message(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAModelsMessageKeepsWhatTheCommitsVouchFor(t *testing.T) {
	written := FromAnswer("Here is the message:\n```text\nfix: keep it\n\nWhy.\n\nSigned-off-by: Nobody <n@example.com>\n```", nil)
	got := Reworded(written, byUser("Keep it\n\nThis fixes #7 too.\n\nAcked-by: Ann"), user)
	if want := "fix: keep it\n\nWhy.\n\nfixes #7\n\nAcked-by: Ann"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
