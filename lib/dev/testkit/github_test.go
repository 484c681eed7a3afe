package testkit

import (
	"strings"
	"testing"
)

func TestGitHubRejectsWhatTheRealOneDoes(t *testing.T) {
	h := &hub{dir: t.TempDir()}
	_, stop := GitHub(h.dir)
	defer stop()
	for _, owner := range []string{"o", "me"} {
		tree := h.git(owner, "mktree")
		root := h.git(owner, "commit-tree", tree, "-m", "root")
		h.git(owner, "update-ref", "refs/heads/main", root)
		h.git(owner, "update-ref", "refs/heads/by-"+owner, h.git(owner, "commit-tree", tree, "-p", root, "-m", owner))
	}
	h.pulls = []*pull{{number: 1, owner: "o", head: "by-o"}}
	for want, change := range map[string]func(*pull){
		"":                  func(*pull) {},
		"can't be blank":    func(p *pull) { p.title = " " },
		"title is too long": func(p *pull) { p.title = strings.Repeat("x", 257) },
		"body is too long":  func(p *pull) { p.body = strings.Repeat("x", 65537) },
		"base ref":          func(p *pull) { p.base = "none" },
		"head ref":          func(p *pull) { p.owner = "o" }, // a fork's branch without its owner
		"no commits":        func(p *pull) { p.owner, p.head = "o", "main" },
		"already exists":    func(p *pull) { p.owner, p.head = "o", "by-o" },
	} {
		p := &pull{number: 2, owner: "me", head: "by-me", base: "main", title: "Title"}
		change(p)
		got := ""
		if err := h.validate(p); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
