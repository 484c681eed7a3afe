package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fl/lib/config"
	"fl/lib/state"
)

// declare returns the kind of a table called mine, in a scratch home.
func declare(t *testing.T, table config.AgentSpec) Kind {
	t.Helper()
	t.Setenv("HOME", "/scratch")
	for _, name := range HomeVariables() {
		t.Setenv(name, "")
	}
	kinds := Kinds(config.Config{Agents: map[string]config.AgentSpec{"mine": table}})
	return kinds[len(kinds)-1]
}

func TestATableChoosesCommandAndHome(t *testing.T) {
	for _, test := range []struct {
		table         config.AgentSpec
		command, home string
	}{
		{table: config.AgentSpec{Like: "Claude"}, command: "mine", home: "/scratch/.claude"},
		{table: config.AgentSpec{Like: "claude", Home: "~/work/"}, command: "claude", home: "/scratch/work"},
		{table: config.AgentSpec{Like: "codex", Home: "/w", Command: []string{"wrapper"}}, command: "wrapper", home: "/w"},
		{table: config.AgentSpec{Like: "codex", Command: []string{"env", "CODEX_HOME=/e", "codex"}}, command: "env", home: "/e"},
		{table: config.AgentSpec{Like: "codex", Command: []string{"docker", "CODEX_HOME=/e"}}, command: "docker", home: "/scratch/.codex"},
	} {
		k := declare(t, test.table)
		if k.invalid != nil || k.Command[0] != test.command || k.Homes()[0].Path != test.home {
			t.Errorf("%+v: got %q in %s, %v", test.table, k.Command, k.Homes()[0].Path, k.invalid)
		}
		var record state.Task
		k.Record(&record)
		if read := Of(&record); !read.Reports() || read.Name != "mine" || read.Homes()[0].Path != test.home {
			t.Errorf("%+v: the record %+v loses what the agent is like", test.table, record)
		}
	}
}

func TestABadTableCannotBeStarted(t *testing.T) {
	for want, table := range map[string]config.AgentSpec{
		`like is "clade", which is no built-in agent`: {Like: "clade"},
		`like is "shell", which is no built-in agent`: {Like: Shell},
		"home is only for an agent that is like":      {Home: "/w"},
		"not an absolute path":                        {Like: "claude", Home: "work"},
	} {
		table.Command = []string{"sh"}
		if _, err := declare(t, table).Executable(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAConversationIsResumedOnlyInItsOwnHome(t *testing.T) {
	home := t.TempDir()
	transcript := filepath.Join(home, "projects/old/id.jsonl")
	if err := os.MkdirAll(filepath.Dir(transcript), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(transcript, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	misnamed := filepath.Join(home, "projects/moved/id.jsonl")
	for _, test := range []struct {
		home, transcript string
		resumes          bool
	}{
		{home: home, transcript: "", resumes: true},
		{home: "", transcript: transcript, resumes: true},
		{home: "", transcript: misnamed, resumes: true},
		{home: "/another", transcript: transcript, resumes: false},
	} {
		k := declare(t, config.AgentSpec{Like: "claude", Home: test.home, Command: []string{"sh"}})
		invocation, err := k.Invocation(Launch{Conversation: state.Conversation{ID: "id", Transcript: test.transcript}})
		if err != nil || slices.Contains(invocation.Argv, "--resume") != test.resumes {
			t.Errorf("%+v: got %q, %v", test, invocation.Argv, err)
		}
	}
}

func TestNoSandboxReachesASecondAccountsLogin(t *testing.T) {
	c := config.Config{Agents: map[string]config.AgentSpec{"work": {Like: "claude", Home: "/w"}}}
	if paths := PrivatePaths(c); !slices.Contains(paths, "/w/.credentials.json") || !slices.Contains(paths, "/w/ide") {
		t.Errorf("got %q", paths)
	}
}
