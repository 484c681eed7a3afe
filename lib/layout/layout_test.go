package layout

import (
	"strings"
	"testing"

	"fl/lib/config"
	"fl/lib/git"
)

func foldersAt(root, template string) (Folders, error) {
	settings := config.Config{Overrides: map[string]string{config.WorktreeDir.Name: template}}
	return FoldersOf(&git.Repo{Root: root, Common: root + "/.git"}, settings)
}

func TestFolders(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	for _, test := range []struct{ root, template, worktree, sideStart string }{
		{"/src/app", "", "/src/app.worktrees/fix-login", "/src/app.worktrees/.side-1"},
		{"/src/app.git", "", "/src/app.worktrees/fix-login", "/src/app.worktrees/.side-1"},
		{"/src/app", "../{{repo}}-{{name}}", "/src/app-fix-login", "/src/.app-side-1-"},
		{"/src/app", "~/w/{{name}}/{{repo}}/", "/home/ada/w/fix-login/app", "/home/ada/w/.side-1-"},
		{"/src/{{name}}", "/w/{{repo}}/{{name}}", "/w/{{name}}/fix-login", "/w/{{name}}/.side-1-"},
		{"/src/acme/shop/repository", "", "/src/acme/shop/login", "/src/acme/shop/.side-1-"},
		{"/src/acme/shop/repository", "/w/{{repo}}/{{name}}", "/w/shop/fix-login", "/w/shop/.side-1-"},
	} {
		folders, err := foldersAt(test.root, test.template)
		if err != nil {
			t.Fatal(err)
		}
		worktree, side := folders.Worktree(folders.Word("fix/login")), folders.Side("side-1")
		sameDepth := strings.Count(side, "/") == strings.Count(worktree, "/")
		if worktree != test.worktree || !strings.HasPrefix(side, test.sideStart) || !sameDepth {
			t.Errorf("%q in %s gives %s and %s", test.template, test.root, worktree, side)
		}
	}
}

func TestNamesakesShareNoSideCheckout(t *testing.T) {
	first, _ := foldersAt("/a/app", "/w/{{repo}}/{{name}}")
	second, _ := foldersAt("/b/app", "/w/{{repo}}/{{name}}")
	if first.Side("side-1") == second.Side("side-1") {
		t.Errorf("both have %s", first.Side("side-1"))
	}
}

func TestOutside(t *testing.T) {
	for template, want := range map[string]string{".w/{{name}}": "/src/app.worktrees/a", "../{{repo}}-{{name}}": "/src/app-a"} {
		folders, _ := foldersAt("/src/app", template)
		if got := folders.Outside().Worktree("a"); got != want {
			t.Errorf("%q gives %s, want %s", template, got, want)
		}
	}
}

func TestBadFolders(t *testing.T) {
	for template, want := range map[string]string{
		"../w":                   "has no {{name}}",
		"../{{user}}/{{name}}":   "a field other than",
		"../{{name}}/..":         "the same folder",
		"{{name}}":               "the repository's own files",
		".git/w/{{name}}":        "inside the git directory",
		"~ada/{{name}}":          "starts with ~",
		"../line\nbreak{{name}}": "control character",
	} {
		_, err := foldersAt("/src/app", template)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", template, err, want)
		}
	}
}

func TestRepoName(t *testing.T) {
	for root, want := range map[string]string{"/src/app": "app", "/acme/shop/repository": "acme/shop", "/a/repository": "repository"} {
		if got := RepoName(root); got != want {
			t.Errorf("%s is called %s, want %s", root, got, want)
		}
	}
}
