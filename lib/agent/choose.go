package agent

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fsutil"
)

// Kinds returns the built-in kinds, as the config file changes them, and then the file's own.
func Kinds(c config.Config) []Kind {
	var kinds []Kind
	for _, p := range builtIn {
		kinds = append(kinds, Named(p.name))
	}
	shell := cmp.Or(os.Getenv("SHELL"), "sh")
	kinds = append(kinds, Kind{Name: Shell, AgentSpec: config.AgentSpec{Command: []string{shell}}})

	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		i := slices.IndexFunc(kinds, func(k Kind) bool { return k.Name == name })
		if i < 0 {
			i = len(kinds)
			kinds = append(kinds, Kind{Name: name, AgentSpec: config.AgentSpec{Command: []string{name}, Prompt: []string{"{prompt}"}}})
		}
		kinds[i].invalid = kinds[i].applyTable(c.Agents[name])
	}
	return kinds
}

// applyTable changes a kind as its table in the config file says.
func (k *Kind) applyTable(table config.AgentSpec) error {
	if table.Like != "" {
		if err := k.becomeLike(table); err != nil {
			return err
		}
	}
	if len(table.Command) > 0 {
		k.Command = table.Command
	}
	override(&k.Prompt, table.Prompt)
	override(&k.Resume, table.Resume)
	override(&k.Yolo, table.Yolo)
	override(&k.Plan, table.Plan)
	override(&k.Writes, table.Writes)
	return k.chooseHome(table.Home)
}

// override replaces a list with one that was given, even if that is empty.
func override(list *[]string, given []string) {
	if given != nil {
		*list = given
	}
}

// becomeLike gives a kind the profile and the defaults of the built-in one that its table names.
func (k *Kind) becomeLike(table config.AgentSpec) error {
	p, found := findProfile(strings.ToLower(table.Like))
	if !found {
		var names []string
		for _, p := range builtIn {
			names = append(names, p.name)
		}
		return fault.New(fault.Failed, "[agents.%s]: like is %q, which is no built-in agent; there are %s",
			k.Name, table.Like, strings.Join(names, ", ")).
			Hint("correct it in the config file; see: man fl-settings").Suggest(table.Like, names)
	}
	ownCommand := k.Command
	k.profile, k.AgentSpec = p, p.spec
	k.Like = p.name
	if table.Home == "" { // a second account needs no program of its own, but a wrapper is one
		k.Command = ownCommand
	}
	return nil
}

// chooseHome sets the kind's own folder of settings: the one given, or else one that its command sets with env(1).
func (k *Kind) chooseHome(given string) error {
	if given == "" {
		k.Home = k.homeInCommand()
		return nil
	}
	if k.profile.homeVariable == "" {
		movable := products("or", func(p *profile) bool { return p.homeVariable != "" })
		return fault.New(fault.Failed, "[agents.%s]: home is only for an agent that is like %s", k.Name, movable).
			Hint("set like, or remove home; see: man fl-settings")
	}
	home := fsutil.FromHome(given)
	if !filepath.IsAbs(home) {
		return fault.New(fault.Failed, "[agents.%s]: home is %q, which is not an absolute path", k.Name, given).
			Hint("start it with / or ~/")
	}
	k.Home = filepath.Clean(home)
	return nil
}

func (k Kind) homeInCommand() (home string) {
	if k.profile.homeVariable == "" || filepath.Base(k.Command[0]) != "env" {
		return ""
	}
	for _, word := range k.Command[1:] {
		value, isHome := strings.CutPrefix(word, k.profile.homeVariable+"=")
		if isHome && filepath.IsAbs(value) {
			home = filepath.Clean(value)
		}
	}
	return home
}

// Choose returns the named kind, or with no name the first one installed.
func Choose(c config.Config, name string) (Kind, error) {
	if name == "" {
		return firstInstalled(c)
	}
	var names []string
	for _, k := range Kinds(c) {
		if strings.EqualFold(k.Name, name) {
			k.wrapped = c.Get(config.Wrap) != ""
			_, err := k.Executable()
			return k, err
		}
		names = append(names, k.Name)
	}
	return Kind{}, fault.New(fault.Usage, "unknown agent %q; there are %s", name, strings.Join(names, ", ")).
		Hint("declare more in the config file; see: man fl-settings").Suggest(name, names)
}

func firstInstalled(c config.Config) (Kind, error) {
	for _, k := range Kinds(c) {
		if k.Name != Shell && k.Installed() {
			return k, nil
		}
	}
	bestKnown := products("or", func(p *profile) bool { return p.reports })
	return Kind{}, fault.New(fault.Failed, "no agent is installed").
		Hint("install " + bestKnown + ", or run any program with: fl spawn --cmd 'PROGRAM'")
}

// Installed returns the names of the kinds that can be started, the default first. The shell is always among them.
func Installed(c config.Config) (names []string) {
	preferred := strings.ToLower(c.Get(config.Agent))
	for _, k := range Kinds(c) {
		if k.Name == Shell || !k.Installed() {
			continue
		}
		if k.Name == preferred {
			names = slices.Insert(names, 0, k.Name)
		} else {
			names = append(names, k.Name)
		}
	}
	return append(names, Shell)
}

// Executable returns the absolute path of the kind's program, or why the kind cannot be started.
func (k Kind) Executable() (string, error) {
	if k.invalid != nil {
		return "", k.invalid
	}
	path, err := exec.LookPath(k.Command[0])
	if err == nil {
		return filepath.Abs(path)
	}
	if k.wrapped {
		return k.Command[0], nil
	}
	if k.profile.findProgram != nil && k.Command[0] == k.profile.spec.Command[0] {
		if path := k.profile.findProgram(); path != "" {
			return filepath.Abs(path)
		}
	}
	return "", fault.New(fault.Failed, "agent %s: %s is not a program on PATH", k.Name, k.Command[0]).
		Hint("install it, or set command under [agents.%s] in the config file; a shell alias does not count", k.Name)
}

// Installed reports whether the kind can be started.
func (k Kind) Installed() bool {
	_, err := k.Executable()
	return err == nil
}

// BuiltInProgram returns the path of the built-in kind's own program, which a wrapper runs in the end, or "".
func (k Kind) BuiltInProgram() string {
	if k.profile.name == "" {
		return ""
	}
	path, _ := Named(k.profile.name).Executable() // a wrapper may keep it off the PATH
	return path
}
