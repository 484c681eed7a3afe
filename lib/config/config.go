// Package config resolves settings. A setting has one name, and comes from the first of: a flag,
// the environment, the repository's git config, the config file, its default.
// None is ever read from a tracked file, so cloning a repository runs nothing.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"fl/lib/fault"
)

// Setting describes one setting, for lookups, flags and the manual.
type Setting struct {
	Name    string
	Value   string // what the value is called in help; "" for a switch
	Default string
	Help    string
}

// The settings.
var (
	Agent  = Setting{"agent", "KIND", "", "the agent to start; by default the first one installed"}
	Target = Setting{"target", "BRANCH", "", "the branch that tasks start from and land on"}
	Yolo   = Setting{"yolo", "", "false", "pass the agent's own flags for skipping permission prompts"}

	Sandbox = Setting{"sandbox", "", "false", "run the agent under bubblewrap, able to write only its worktree and its own settings"}
	Wrap    = Setting{"wrap", "SHELL", "", "a command to run the agent in, such as a container's; the agent's command line is added to its end"}
	Remotes = Setting{"remotes", "HOSTS", "", "the machines, as ssh knows them, whose tasks are listed with all of this one's: HOST,..."}

	Setup     = Setting{"setup", "SHELL", "", "a command that makes a new worktree ready; it runs in the task's terminal before the agent, and before each check"}
	Spare     = Setting{"spare", "", "true", "prepare the next worktree in the background, if the repository has over about 1,200 files or its included folders over 500"}
	Teardown  = Setting{"teardown", "SHELL", "", "a command that runs in a worktree before it is removed, for at most 5 minutes"}
	Check     = Setting{"check", "SHELL", "", "a command that the result of a merge must pass"}
	CheckKeep = Setting{"check-keep", "PATTERNS", "", "more ignored paths that stay from one check to the next, as in a .gitignore: PATTERN,..."}
	Verify    = Setting{"verify", "", "false", "run the check after each turn of a new task, and hand a failure or a conflict back to its agent"}
	Describe  = Setting{"describe", "", "false", "have the task's agent write the message of a merge or a pull request"}

	IdleStop = Setting{
		Name: "idle-stop", Value: "DURATION", Default: "off",
		Help: "put an agent to sleep, to free its memory, once it has been idle for that long, such as 30m; see fl-states(7)",
	}

	DetachKey = Setting{"detach-key", "KEY", "ctrl-]", "the key that detaches a terminal from an agent: ctrl- and a letter, ] or a backslash"}
	Mux       = Setting{"mux", "MUX", "auto", "the multiplexer to use: auto, none, tmux or zellij"}
	SmartZone = Setting{"smart-zone-tokens", "N", "150000", "the number of tokens at which the sidebar shows an agent's context as full"}
	NerdFont  = Setting{"nerd-font", "", "false", "use Nerd Font marks in the sidebar"}

	Notify    = Setting{"notify", "WAYS", "desktop,terminal", "how to say that a task is waiting, done or failed: desktop, terminal, both or none"}
	NotifyCmd = Setting{"notify-cmd", "SHELL", "", "a command that is run for each notification, with the event as JSON on its stdin"}
	Editor    = Setting{"editor", "SHELL", "", "the command that opens a worktree; by default VISUAL, then EDITOR, then vi"}
)

// The settings that are templates; see package layout.
var (
	WorktreeDir = Setting{
		Name: "worktree-dir", Value: "TEMPLATE",
		Help: "a task's folder, from the repository, with {{repo}} and {{name}}; by default ../{{repo}}.worktrees/{{name}}",
	}
	BranchTemplate = Setting{
		Name: "branch-template", Value: "TEMPLATE", Default: "{{name}}",
		Help: "the branch of a task that fl names, with {{repo}} and {{name}}, such as ada/{{name}}",
	}
)

// The settings of fl serve.
var (
	Host          = Setting{"host", "HOST", "127.0.0.1", "the address that the server listens on"}
	Port          = Setting{"port", "PORT", "3414", "the port that it listens on; 0 picks a free one"}
	Workdir       = Setting{"workdir", "DIR", "", "the folder that holds ORG/REPO/repository; by default the current one or, in a repository, the one above that"}
	Password      = Setting{"password", "TEXT", "", "the password of the page; by default a new one at each start"}
	ShowPassword  = Setting{"show-password", "", "false", "print the password even if you chose it"}
	UI            = Setting{"ui", "DIR", "", "serve the page from this folder, in place of the built-in one"}
	APIKey        = Setting{"api-key", "KEY", "", "the key of the automation API, which is off without one"}
	SecureCookies = Setting{"secure-cookies", "WHEN", "auto", "whether the login cookie is for HTTPS alone: auto, on or off"}
	AllowHosts    = Setting{"allow-hosts", "HOSTS", "", "more names by which browsers may reach the server, as through a proxy: NAME[:PORT],..."}
	NgrokKey      = Setting{"ngrok-api-key", "TOKEN", "", "the authtoken with which to open an ngrok tunnel to the server"}
	NgrokDomain   = Setting{"ngrok-domain", "DOMAIN", "", "the reserved domain of that tunnel"}
)

// Serving lists those, and Secrets the ones among them that no program which fl starts may inherit.
var (
	Serving = []Setting{Host, Port, Workdir, Password, ShowPassword, UI, APIKey, SecureCookies, AllowHosts, NgrokKey, NgrokDomain}
	Secrets = []Setting{Password, APIKey, NgrokKey}
)

// All lists the settings.
var All = append([]Setting{Agent, Target, Yolo, Sandbox, Wrap, Remotes, WorktreeDir, BranchTemplate, Setup, Spare, Teardown, Check, CheckKeep, Verify, Describe, IdleStop, DetachKey, Mux, SmartZone, NerdFont, Notify, NotifyCmd, Editor}, Serving...)

// EnvName returns the environment variable that gives the setting.
func (s Setting) EnvName() string {
	return "FL_" + strings.ToUpper(strings.ReplaceAll(s.Name, "-", "_"))
}

// AgentSpec declares an agent in the config file, or overrides parts of a built-in one.
type AgentSpec struct {
	Like string `toml:"like"` // the built-in kind that it behaves as
	Home string `toml:"home"` // its own folder of settings

	Command []string `toml:"command"`
	Prompt  []string `toml:"prompt"`
	Resume  []string `toml:"resume"`
	Yolo    []string `toml:"yolo"`
	Plan    []string `toml:"plan"`
	Writes  []string `toml:"writes"`
}

// Config holds every source of settings.
type Config struct {
	Overrides map[string]string // given for this one command or request
	Git       map[string]string // all of git's settings, by lower-case name
	Agents    map[string]AgentSpec
	file      map[string]string
}

// Dir returns the XDG base directory that env names, or its default below the home directory, with fl's name added.
func Dir(env string, underHome string) (string, error) {
	if base := os.Getenv(env); filepath.IsAbs(base) {
		return filepath.Join(base, "fl"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fault.New(fault.Failed, "neither HOME nor %s is set", env).Hint("set HOME to your home directory")
	}
	return filepath.Join(home, underHome, "fl"), nil
}

// Path returns where the config file is.
func Path() (string, error) {
	dir, err := Dir("XDG_CONFIG_HOME", ".config")
	return filepath.Join(dir, "config.toml"), err
}

// Load reads the config file. It need not exist.
func Load() (Config, error) {
	path, err := Path()
	if err != nil {
		return Config{}, nil //nolint:nilerr // with no home there is no file
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	} else if err != nil {
		return Config{}, err
	}
	return parse(path, content)
}

func parse(path string, content []byte) (Config, error) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	var values map[string]any
	if err := toml.Unmarshal(content, &values); err != nil {
		return Config{}, malformed(path, err).Hint("fix that line, and save the file as UTF-8; text needs quotes: target = \"main\"")
	}
	c := Config{file: map[string]string{}, Agents: map[string]AgentSpec{}}
	for key, value := range values {
		name := settingName(key)
		if words, isList := value.([]any); isList && slices.Contains([]string{Remotes.Name, AllowHosts.Name, CheckKeep.Name}, name) {
			value = strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(words), "["), "]")
		}
		switch value.(type) {
		case string, bool, int64:
			if err := Known(path, name); err != nil {
				return c, err
			}
			if _, twice := c.file[name]; twice {
				return c, fault.New(fault.Failed, "%s: %s is set twice", path, name).Hint("keep one of them")
			}
			c.file[name] = fmt.Sprint(value)
		default:
			if name != "agents" {
				return c, fault.New(fault.Failed, "%s: %s is not text, a number, true or false", path, key).
					Hint("the only tables are [agents.NAME]; see: man fl-settings")
			}
			if err := c.declare(path, value); err != nil {
				return c, err
			}
		}
	}
	return c, nil
}

func settingName(key string) string { return strings.ReplaceAll(strings.ToLower(key), "_", "-") }

// declare reads the [agents] table.
func (c Config) declare(path string, table any) error {
	const hint = `an agent has command, prompt, resume, yolo, plan and writes, each a list: command = ["aider"]; like and home are text`
	agents, ok := table.(map[string]any)
	if !ok {
		return fault.New(fault.Failed, "%s: agents must be tables, as in [agents.NAME]", path).Hint(hint)
	}
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		var spec AgentSpec
		encoded, err := toml.Marshal(agents[name])
		if err == nil {
			err = toml.NewDecoder(bytes.NewReader(encoded)).DisallowUnknownFields().Decode(&spec)
		}
		if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
			err = fmt.Errorf("unknown key %q", strings.Join(unknown.Errors[0].Key(), "."))
		} else if wrong, ok := errors.AsType[*toml.DecodeError](err); ok {
			err = wrongType(strings.Join(wrong.Key(), "."))
		}
		if err != nil {
			return fault.New(fault.Failed, "%s: [agents.%s]: %w", path, name, err).Hint(hint)
		}
		c.Agents[strings.ToLower(name)] = spec
	}
	return nil
}

func wrongType(key string) error {
	if key == "like" || key == "home" {
		return fmt.Errorf("%s is not text", key)
	}
	return fmt.Errorf("%s is not a list of words", key)
}

func malformed(path string, err error) *fault.Error {
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		path = fmt.Sprintf("%s:%d", path, line)
	}
	return fault.New(fault.Failed, "%s: %w", path, err)
}

// Known returns an error, which names source, unless name is a setting.
func Known(source, name string) error {
	var names []string
	for _, s := range All {
		names = append(names, s.Name)
	}
	if slices.Contains(names, name) {
		return nil
	}
	return fault.New(fault.Failed, "%s: unknown setting %q", source, name).Hint("see: man fl-settings").Suggest(name, names)
}

// Get returns a setting's value.
func (c Config) Get(s Setting) string {
	if value, ok := c.Overrides[s.Name]; ok {
		return value
	}
	if value := os.Getenv(s.EnvName()); value != "" {
		return value
	}
	if value, ok := c.Git["fl."+s.Name]; ok {
		return value
	}
	if value, ok := c.file[s.Name]; ok {
		return value
	}
	return s.Default
}

// Or returns the settings with a value for one, if it has none.
func (c Config) Or(s Setting, value string) Config {
	if c.Get(s) == "" {
		file := map[string]string{s.Name: value}
		maps.Copy(file, c.file)
		c.file = file
	}
	return c
}

// List returns the words of a setting, which commas or spaces part.
func (c Config) List(s Setting) []string {
	return strings.Fields(strings.ReplaceAll(c.Get(s), ",", " "))
}

// On returns a switch's value.
func (c Config) On(s Setting) (bool, error) {
	switch value := c.Get(s); strings.ToLower(strings.TrimSpace(value)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0", "":
		return false, nil
	default:
		return false, fault.New(fault.Failed, "setting %s is %q", s.Name, value).Hint("set it to true or false")
	}
}

// Count returns the value of a setting that is a number above zero.
func (c Config) Count(s Setting) (int, error) {
	n, err := strconv.Atoi(strings.NewReplacer(",", "", "_", "", "k", "000").Replace(strings.ToLower(strings.TrimSpace(c.Get(s)))))
	if err != nil || n <= 0 {
		return 0, fault.New(fault.Failed, "setting %s is %q", s.Name, c.Get(s)).Hint("set it to a whole number, such as %s", s.Default)
	}
	return n, nil
}

// Duration returns the value of a setting that is a length of time, or 0 if it is off.
func (c Config) Duration(s Setting) (time.Duration, error) {
	if on, err := c.On(s); err == nil && !on {
		return 0, nil
	}
	length, err := time.ParseDuration(strings.TrimSpace(c.Get(s)))
	if err != nil || length < time.Second {
		return 0, fault.New(fault.Failed, "setting %s is %q", s.Name, c.Get(s)).
			Hint("set it to a second or more, with its unit, such as 90s, 30m or 2h; or to off")
	}
	return length, nil
}
