// Package agent knows how each kind of agent is started, resumed, spoken to and read.
package agent

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/state"
)

// Kind is one kind of agent.
type Kind struct {
	Name string
	config.AgentSpec
	wrapped bool    // it runs inside something else, and need not be installed out here
	dialect dialect // nil for an agent that fl knows only by its command line
}

// dialect is what fl knows about an agent that reports its state and keeps a transcript.
type dialect interface {
	// args returns the arguments before and after the user's own, and the conversation that they open.
	args(l Launch, hook string) (before, after []string, opened state.Conversation)
	// literal changes a message so that the agent's input box submits it as it is.
	literal(text string) string
	// transcript finds a conversation's file, or returns "".
	transcript(id string) string
	// markers are strings of which any line that entry cares for has one near its start or end.
	markers() []string
	entry(line []byte) entry
	// conversations lists those that were had in a directory.
	conversations(dir string) []state.Conversation
	// trusts reports whether the user has told the agent to trust a folder.
	trusts(dir string) bool
	// retitle reads a title that is kept outside the transcript.
	retitle(c *state.Conversation)
}

// The kinds that are not agents of their own.
const (
	Shell   = "shell"
	Program = "cmd" // what --cmd runs
)

func builtIn() []Kind {
	type spec = config.AgentSpec
	words := strings.Fields
	shell := os.Getenv("SHELL")
	if shell == "" {
		shell = "sh"
	}
	return []Kind{
		{"claude", spec{Command: words("claude"), Yolo: words("--dangerously-skip-permissions"), Plan: claudePlan}, false, claude{}},
		{"codex", spec{Command: words("codex"), Yolo: words("--dangerously-bypass-approvals-and-sandbox"), Plan: codexPlan}, false, codex{}},
		{"cursor", spec{Command: words("cursor-agent"), Prompt: words("-- {prompt}"), Resume: words("--continue"), Yolo: words("--force"), Writes: words("~/.config/cursor")}, false, nil},
		{"gemini", spec{Command: words("gemini"), Prompt: words("--prompt-interactive={prompt}"), Resume: words("--resume latest"), Yolo: words("--approval-mode=yolo")}, false, nil},
		{"opencode", spec{Command: words("opencode"), Prompt: words("--prompt={prompt}"), Resume: words("--continue"), Yolo: words("--auto"), Writes: words("~/.local/share/opencode ~/.local/state/opencode")}, false, nil},
		{Shell, spec{Command: []string{shell}, Prompt: []string{}}, false, nil},
	}
}

// Kinds returns the built-in kinds, as the config file changes them, and then its own.
func Kinds(c config.Config) []Kind {
	kinds := builtIn()
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		i := slices.IndexFunc(kinds, func(k Kind) bool { return k.Name == name })
		if i < 0 {
			i, kinds = len(kinds), append(kinds, Kind{Name: name, AgentSpec: config.AgentSpec{Command: []string{name}, Prompt: []string{"{prompt}"}}})
		}
		k, given := &kinds[i], c.Agents[name]
		for field, value := range map[*[]string][]string{&k.Prompt: given.Prompt, &k.Resume: given.Resume, &k.Yolo: given.Yolo, &k.Writes: given.Writes, &k.AgentSpec.Plan: given.Plan} {
			if value != nil {
				*field = value
			}
		}
		if len(given.Command) > 0 {
			k.Command = given.Command
		}
	}
	return kinds
}

// Named returns what can be known of a kind without the config file: enough to read it, not to start it.
func Named(name string) Kind {
	return Kind{Name: name, dialect: map[string]dialect{"claude": claude{}, "codex": codex{}}[name]}
}

// ForCommand returns the kind that runs a shell command.
func ForCommand(command string) Kind {
	return Kind{Name: Program, AgentSpec: config.AgentSpec{Command: []string{"/bin/sh", "-c", command, "sh"}}}
}

// Choose returns the named kind, or with no name the first one installed.
func Choose(c config.Config, name string) (Kind, error) {
	var names []string
	for _, k := range Kinds(c) {
		if strings.EqualFold(k.Name, name) {
			k.wrapped = c.Get(config.Wrap) != ""
			_, err := k.Executable()
			return k, err
		}
		if name == "" && k.Name != Shell && k.Installed() {
			return k, nil
		}
		names = append(names, k.Name)
	}
	if name == "" {
		return Kind{}, fault.New(fault.Failed, "no agent is installed").
			Hint("install Claude Code or Codex, or run any program with: fl spawn --cmd 'PROGRAM'")
	}
	return Kind{}, fault.New(fault.Usage, "unknown agent %q; there are %s", name, strings.Join(names, ", ")).
		Hint("declare more in the config file; see: man fl-settings").Suggest(name, names)
}

// Executable returns the absolute path of the kind's program.
func (k Kind) Executable() (string, error) {
	path, err := exec.LookPath(k.Command[0])
	if err != nil && k.wrapped {
		return k.Command[0], nil
	} else if err != nil {
		return "", fault.New(fault.Failed, "agent %s: %s is not a program on PATH", k.Name, k.Command[0]).
			Hint("install it, or set command under [agents.%s] in the config file; a shell alias does not count", k.Name)
	}
	return filepath.Abs(path)
}

// Installed reports whether the kind's program can be found.
func (k Kind) Installed() bool {
	_, err := k.Executable()
	return err == nil
}

// Reports reports whether the agent is known to tell its own state.
func (k Kind) Reports() bool { return k.dialect != nil }

// Trusts reports whether the agent would start in a repository without asking about it.
func (k Kind) Trusts(repo string) bool { return k.dialect == nil || k.dialect.trusts(repo) }

// Forks reports whether the agent can start a copy of a conversation.
func (k Kind) Forks(c state.Conversation) bool { return k.dialect != nil && locate(k.dialect, c) != "" }

// Launch is one start of an agent.
type Launch struct {
	Self         string // the path of fl, for hooks to run
	Dir          string
	Args         []string
	Yolo         bool
	Prompt       string
	PromptFile   string
	Continue     bool // it has had its first prompt, in a directory that is the task's alone
	Conversation state.Conversation
	Forked       *state.Fork // what to copy, until it has a conversation of its own
}

// Invocation is how to carry out a launch.
type Invocation struct {
	Argv         []string
	Paste        string // a prompt too long for an argument, to be typed once the agent is ready
	Conversation state.Conversation
}

// maxArgument stays below the 128 KiB that Linux allows one argument.
const maxArgument = 120 << 10

// Invocation works out the command line for a launch.
func (k Kind) Invocation(l Launch) (Invocation, error) {
	executable, err := k.Executable()
	if err != nil {
		return Invocation{}, err
	}
	var plan Invocation
	var before, after, yolo []string
	if l.Yolo {
		yolo = k.Yolo
	}
	if k.dialect != nil {
		if len(l.Prompt) > maxArgument {
			plan.Paste, l.Prompt = l.Prompt, ""
		}
		before, after, plan.Conversation = k.dialect.args(l, launchHookLine(l.Self))
	} else {
		after = k.templated(l)
	}
	plan.Argv = slices.Concat([]string{executable}, k.Command[1:], before, yolo, l.Args, after)
	return plan, nil
}

// Fitting returns a prompt if it fits in an argument or a variable, and otherwise one that points to its file.
func Fitting(prompt, file string) string {
	if len(prompt) > maxArgument {
		return "Read the file " + file + " and do what it asks."
	}
	return prompt
}

func (k Kind) templated(l Launch) (args []string) {
	if l.Continue {
		args = slices.Clone(k.Resume)
	}
	if l.Prompt == "" {
		return args
	}
	fill := strings.NewReplacer("{prompt}", Fitting(l.Prompt, l.PromptFile), "{prompt_file}", l.PromptFile)
	for _, arg := range k.Prompt {
		args = append(args, fill.Replace(arg))
	}
	return args
}

// Literal changes a message so that the agent's input box submits it as it is.
func (k Kind) Literal(text string) string {
	if k.dialect == nil {
		return text
	}
	// A final backslash, $word or @word would take the Enter for itself.
	return k.dialect.literal(text) + " "
}

// StartsAfresh reports whether a message ends the agent's conversation and begins another.
func (k Kind) StartsAfresh(text string) bool {
	return k.Reports() && (text == "/clear" || text == "/new")
}

// SessionMarkers are the variables by which an agent tells its children that they are inside it.
// A new agent that inherits them may refuse to start, or keep no transcript.
var SessionMarkers = []string{
	"AI_AGENT", "CLAUDECODE", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_CODE_ENTRYPOINT",
	"CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_CHILD_NOTES_DIR",
	"CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS", "CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_SANDBOX",
	"CODEX_SANDBOX_NETWORK_DISABLED",
}

// Installed returns the names of the kinds that can be started, the default first. The shell is always among them.
func Installed(c config.Config) (names []string) {
	for _, k := range Kinds(c) {
		if k.Name != Shell && k.Installed() {
			names = append(names, k.Name)
		}
	}
	if i := slices.Index(names, strings.ToLower(c.Get(config.Agent))); i > 0 {
		names = slices.Concat(names[i:i+1], names[:i], names[i+1:])
	}
	return append(names, Shell)
}

// IsCommand reports whether a message is a slash command, which need not start a turn.
func IsCommand(text string) bool {
	name, ok := strings.CutPrefix(text, "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name = name[:end]
	}
	return ok && name != "" && !strings.ContainsAny(name, "/.")
}
