package testkit

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"fl/lib/dev/testkit/mockmodel"
)

// Kinds lists the agents that are pinned in agents/package.json. Each has a script of its name in agents/install.
var Kinds = []string{"claude", "codex", "gemini", "opencode", "copilot", "pi", "qwen"}

// tool returns the real path of something that make tools installs, or "". A sandbox may hide a link on the way to it.
func tool(name string) string {
	path, _ := filepath.EvalSymlinks(filepath.Join(Root(), ".tools", name))
	return path
}

func modules() string { return tool("agents/node_modules") }

// ShowingTools returns a PATH with which a sandbox can run what make tools has installed. A sandbox hides /tmp,
// where the source tree may be, but shows all below a folder that is on PATH. This one holds no program directly.
func ShowingTools(path string) string { return path + ":" + filepath.Join(Root(), ".tools") }

// Agents puts the pinned Claude Code and Codex in dir/bin, set up to use a mock model and to trust the given folders.
// It returns the variables that they need, and the mock's Close.
func Agents(t T, dir string, trusted ...string) (env []string, stop func()) {
	programs := map[string]string{"claude": "@anthropic-ai/claude-code-*/claude", "codex": "@openai/codex-*/vendor/*/bin/codex"}
	for name, pattern := range programs {
		found, _ := filepath.Glob(filepath.Join(modules(), pattern))
		if len(found) == 0 {
			Missing(t, name, "install Node.js, then run: make tools")
		}
		if err := os.Symlink(found[0], filepath.Join(dir, "bin", name)); err != nil {
			t.Fatal(err)
		}
	}
	mock := httptest.NewServer(http.HandlerFunc(mockmodel.Serve))
	seed := exec.Command(filepath.Join(Root(), "lib/dev/testkit/agent-home"), filepath.Join(dir, "home"), mock.URL)
	seed.Args = append(seed.Args, trusted...)
	return append(printedEnv(t, seed), "MOCK_URL="+mock.URL), func() {
		mock.CloseClientConnections()
		mock.Close()
	}
}

// Agent is Agents with one of Kinds as well, set up to ask before it runs a command.
// SETTINGS, among the variables, names the files that stand for the user's own settings.
func Agent(t T, kind, dir string, trusted ...string) (env []string, stop func()) {
	node := tool("node/bin/node")
	if node == "" {
		Missing(t, "a recent Node.js", "install micromamba, then run: make tools")
	}
	env, stop = Agents(t, dir, trusted...)
	install := exec.Command(filepath.Join(Root(), "lib/dev/testkit/agents/install", kind), trusted...)
	install.Env = append([]string{"PATH=" + os.Getenv("PATH"), "BIN=" + dir + "/bin", "NODE=" + node, "MODULES=" + modules()}, env...)
	return append(env, printedEnv(t, install)...), stop
}

// printedEnv runs a script that prints variables, one NAME=value a line.
func printedEnv(t T, script *exec.Cmd) []string {
	out, err := script.CombinedOutput()
	if err != nil {
		t.Fatal(err, string(out))
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}
