package agent

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestALaunchFollowsTheTrustOfItsRepository(t *testing.T) {
	scratchHome(t)
	const repo, dir = "/none/r", "/none/r.worktrees/a"
	type rules = map[string]string
	for _, test := range []struct {
		name, repo string
		rules      rules
		added      string // the rule that the launch gets for its directory
		typed      bool   // its prompt waits for a dialog
	}{
		{name: "no rule", repo: repo, rules: rules{"/none/other": trustFolder}, typed: true},
		{name: "a trusted repository", repo: repo, rules: rules{repo: trustFolder}, added: trustFolder},
		{name: "code that is not the user's", rules: rules{repo: trustFolder}, typed: true},
		{name: "a trusted folder above both", repo: repo, rules: rules{"/none": trustFolder}},
		{name: "a trusted parent", repo: repo, rules: rules{repo + "/src": trustParent}, added: trustFolder},
		{name: "a distrusted repository", repo: repo, rules: rules{"/none": trustFolder, repo: doNotTrust}, added: doNotTrust},
		{name: "distrusted worktrees", repo: repo, rules: rules{repo: trustFolder, "/none/r.worktrees": doNotTrust}},
		{name: "a tie", repo: repo, rules: rules{repo + "/src": trustParent, repo: doNotTrust}, added: doNotTrust},
		{name: "an unknown rule", repo: repo, rules: rules{repo: "MAYBE"}, typed: true},
	} {
		trust := folderTrust{variable: "RULES", asks: true, rules: maps.Clone(test.rules)}
		got, err := trust.invocation(Named("gemini"), Launch{Dir: dir, Repo: test.repo, Folder: "/task", Prompt: "go"})
		if err != nil {
			t.Fatal(err)
		}
		isArgument := slices.Contains(got.Argv, "--prompt-interactive=go")
		if isArgument == test.typed || (got.Paste == "go") != test.typed {
			t.Errorf("%s: the prompt is misplaced in %+v", test.name, got)
		}
		copied := got.Files["/task/"+trustFile]
		hasRule := strings.Contains(copied, `"`+dir+`":"`+test.added+`"`) && slices.Contains(got.Env, "RULES=/task/"+trustFile)
		if test.added == "" && len(got.Files)+len(got.Env) > 0 {
			t.Errorf("%s: it has rules of its own: %s", test.name, copied)
		}
		if test.added != "" && !hasRule {
			t.Errorf("%s: want %s, got %+v", test.name, test.added, got)
		}
	}
}

func TestTrustsReadsTheUsersSettings(t *testing.T) {
	const trusted = "{\n// mine\n\"/none\": \"TRUST_FOLDER\"}"
	turned := func(on string) string { return `{/* c */ "security": {"folderTrust": {"enabled": ` + on + `}}}` }
	for _, test := range []struct {
		kind, settings, rules, forced string
		want                          bool
	}{
		{kind: "gemini"},
		{kind: "gemini", rules: trusted, want: true},
		{kind: "gemini", rules: trusted, forced: "false"},
		{kind: "gemini", forced: "true", want: true},
		{kind: "gemini", settings: turned("false"), want: true},
		{kind: "qwen", want: true},
		{kind: "qwen", settings: turned("true")},
		{kind: "qwen", settings: turned("true"), rules: trusted, want: true},
	} {
		home := scratchHome(t)
		t.Setenv("GEMINI_CLI_TRUST_WORKSPACE", test.forced)
		putFile(t, home+"/."+test.kind+"/settings.json", test.settings)
		putFile(t, home+"/."+test.kind+"/"+trustFile, test.rules)
		if got := Named(test.kind).Trusts("/none/r"); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
