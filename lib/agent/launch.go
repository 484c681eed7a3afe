package agent

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/state"
)

// CheckLogFile is the file in Launch.Folder that holds the log of a check which was handed back.
const CheckLogFile = "check.log"

// Launch is one start of an agent.
type Launch struct {
	Self         string // the path of fl, for hooks to run
	Dir          string
	Subdir       string // where Dir is in its checkout, or "" at the top
	Repo         string // the user's own checkout, or "" if the code is not theirs, as a pull request's is not
	Folder       string // the task's own folder of files, which an agent can read even from a sandbox
	Args         []string
	Yolo         bool
	Prompt       string
	PromptFile   string // in Folder
	Continue     bool   // it has had its first prompt, in a directory that is the task's alone
	Conversation state.Conversation
	Forked       *state.Fork // what to copy, until it has a conversation of its own
}

// Invocation is how to carry out a launch.
type Invocation struct {
	Argv         []string
	Env          []string           // variables to add, as NAME=VALUE
	Files        map[string]string  // contents to be written first, such as a plugin, by their paths in Launch.Folder
	Paste        string             // a prompt that cannot be an argument, to be typed once the agent is ready
	Conversation state.Conversation // the one that it opens, if that is known beforehand
}

// maxArgument stays below the 128 KiB that Linux allows one argument.
const maxArgument = 120 << 10

// Invocation works out the command line and the variables for a launch.
func (k Kind) Invocation(l Launch) (Invocation, error) {
	executable, err := k.Executable()
	if err != nil {
		return Invocation{}, err
	}
	var paste string
	if k.Reports() && len(l.Prompt) > maxArgument { // only such an agent says when it is ready
		paste, l.Prompt = l.Prompt, ""
	}
	launch := k.profile.launch
	if launch == nil {
		launch = launchFromTemplates
	}
	invocation, err := launch(k, l)
	if err != nil {
		return Invocation{}, fmt.Errorf("prepare the launch of %s: %w", k.Name, err)
	}
	invocation.Argv[0] = executable
	invocation.Env = append(invocation.Env, k.Environment()...)
	invocation.Paste = cmp.Or(paste, invocation.Paste)
	return invocation, nil
}

// commandLine puts fl's arguments before and after the user's own.
func (k Kind) commandLine(l Launch, before, after []string) []string {
	var yolo []string
	if l.Yolo {
		yolo = k.Yolo
	}
	return slices.Concat(k.Command, before, yolo, l.Args, after)
}

// launchFromTemplates starts an agent with the resume and prompt arguments of its table.
func launchFromTemplates(k Kind, l Launch) (Invocation, error) {
	var args []string
	if l.Continue {
		args = slices.Clone(k.Resume)
	}
	return Invocation{Argv: k.commandLine(l, nil, append(args, k.promptArgs(l)...))}, nil
}

// promptArgs returns the prompt arguments of the kind's table, filled in, or none if there is no prompt.
func (k Kind) promptArgs(l Launch) (args []string) {
	if l.Prompt == "" {
		return nil
	}
	fill := strings.NewReplacer("{prompt}", Fitting(l.Prompt, l.PromptFile), "{prompt_file}", l.PromptFile)
	for _, arg := range k.Prompt {
		args = append(args, fill.Replace(arg))
	}
	return args
}

// unlikeSubcommand keeps a prompt of one word, such as logout, from being taken for a subcommand.
func unlikeSubcommand(prompt string) string {
	if prompt == "" || strings.ContainsAny(prompt, " \n") {
		return prompt
	}
	return prompt + " "
}

// isGiven reports whether the user has given the agent any of the flags, in its command or for the task.
func (k Kind) isGiven(l Launch, flags ...string) bool {
	return hasFlag(slices.Concat(k.flagsInCommand(), l.Args), flags...)
}

func hasFlag(args []string, flags ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, flag)
	})
}

// flagsInCommand returns the words of the kind's command that are meant for the agent, and not for a wrapper before it.
// Where the agent is not named, a short flag is taken for the wrapper's, as in sh -c.
func (k Kind) flagsInCommand() []string {
	if program := programIndex(k.Command, k.profile.spec.Command[0]); program >= 0 {
		return k.Command[program+1:]
	}
	return slices.DeleteFunc(slices.Clone(k.Command), func(word string) bool { return !strings.HasPrefix(word, "--") })
}

// programIndex returns where a command line names a program, or -1.
func programIndex(command []string, name string) int {
	return slices.IndexFunc(command, func(word string) bool { return filepath.Base(word) == name })
}

// Fitting returns a prompt if it fits in an argument or a variable, and otherwise one that points to its file.
func Fitting(prompt, file string) string {
	if len(prompt) > maxArgument {
		return "Read the file " + file + " and do what it asks."
	}
	return prompt
}

// Forks reports whether the agent can start a copy of a conversation.
func (k Kind) Forks(c state.Conversation) bool { return k.profile.forks && k.locate(c) != "" }

// InstructionFiles returns the names of the files from which agents take a user's own instructions for a project.
func InstructionFiles() (names []string) {
	for _, p := range builtIn {
		names = append(names, p.instructions...)
	}
	return names
}
