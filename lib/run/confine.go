package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/sandbox"
	"fl/lib/state"
	"fl/lib/task"
)

// ChooseConfinement brings a record into line with the settings. Only a flag lets a task out of what it was in.
func ChooseConfinement(c config.Config, t *state.Task) error {
	on, err := c.On(config.Sandbox)
	_, told := c.Flags[config.Sandbox.Name]
	t.Sandbox = on || t.Sandbox && !told
	if wrap, told := c.Flags[config.Wrap.Name]; told {
		t.Wrap = wrap
	} else {
		t.Wrap = cmp.Or(t.Wrap, c.Get(config.Wrap))
	}
	t.Wrap = strings.TrimSpace(t.Wrap)
	if last := " " + t.Wrap[strings.LastIndexByte(t.Wrap, '\n')+1:]; strings.Contains(last, " #") || strings.TrimRight(last, ";&|") != last {
		return fault.New(fault.Usage, "the wrap setting ends in a comment or a separator, so the agent would not run inside it").Hint("end it with the wrapper's last argument")
	}
	if err == nil && t.Sandbox {
		return sandbox.Available()
	}
	return err
}

// checkConfined refuses flags that would change the confinement of a task whose holder has its command line already.
func checkConfined(f *fleet.Fleet, t *fleet.Task) error {
	asked := t.Task
	if _, told := f.Flags[config.Sandbox.Name]; !t.Status.Held || !told && f.Flags[config.Wrap.Name] == "" {
		return nil
	} else if err := ChooseConfinement(config.Config{Flags: f.Flags}, &asked); err != nil || asked.Sandbox == t.Sandbox && asked.Wrap == t.Wrap {
		return err
	}
	return fault.New(fault.Refused, "%s has been started already, with another sandbox or wrapper", t.Ref).Hint("stop it first: fl stop %s", t.Ref)
}

// confine returns the command line that runs an agent inside its task's wrapper and sandbox, with that access to its directory.
func confine(store state.Store, t *state.Task, kind agent.Kind, access sandbox.Access, argv []string) ([]string, error) {
	executable := argv[0]
	if t.Wrap != "" { // a container has its own PATH
		argv = append([]string{"/bin/sh", "-c", t.Wrap + ` "$@"`, "sh", kind.Command[0]}, argv[1:]...)
	}
	if !t.Sandbox {
		return argv, nil
	}
	box := sandbox.ForCheckout(task.RepoOf(t), t.Path, access)
	box.Paths[env.Self()], box.Paths[executable] = sandbox.Readable, sandbox.Readable
	if program := kind.BuiltInProgram(); program != "" {
		box.Paths[program] = sandbox.Readable
	}
	private := store.CacheFile("planner-" + kind.Name)
	if t.ID != "" {
		box.Paths[store.TaskFile(t.ID, "")] = sandbox.Readable // its prompt, and the socket for its hooks
		private = store.TaskFile(t.ID, "settings-"+kind.Name)
	}
	var written []string
	for _, path := range kind.Writes {
		written = append(written, fsutil.FromHome(path))
		box.Paths[fsutil.FromHome(path)] = sandbox.Writable
	}
	homes := slices.DeleteFunc(kind.Homes(), func(home agent.Home) bool { return slices.Contains(written, home.Path) })
	if err := box.AddSettings(homes, private); err != nil {
		return nil, err
	}
	return box.Wrap(argv)
}

// Confined returns what puts a command that runs a task's code, in the checkout at dir, in the task's sandbox if it has one.
// The other paths are more that the command must read.
func Confined(store state.Store, t *state.Task, dir string, readable ...string) func(argv []string) ([]string, error) {
	return func(argv []string) ([]string, error) {
		if !t.Sandbox {
			return argv, nil
		}
		box := sandbox.ForCheckout(task.RepoOf(t), dir, sandbox.Writable)
		for _, path := range append(readable, store.TaskFile(t.ID, task.PromptFile)) {
			box.Paths[path] = sandbox.Readable
		}
		return box.Wrap(argv)
	}
}

// ConfineGit keeps fl's own git, in a worktree of a task that has a sandbox, from running the task's code outside that.
func ConfineGit(ctx context.Context, t *state.Task, w *git.Worktree) {
	if t.Sandbox && w != nil {
		sandbox.Confine(ctx, task.RepoOf(t), w)
	}
}
