package run

import (
	"cmp"
	"context"
	"fmt"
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

// ChooseConfinement sets a record's wrapper and sandbox from the settings. Only a flag lets a task out of what it was in.
func ChooseConfinement(c config.Config, t *state.Task) error {
	t.Wrap = strings.TrimSpace(chooseWrap(c, t.Wrap))
	if err := checkWrap(t.Wrap); err != nil {
		return err
	}
	wanted, err := c.On(config.Sandbox)
	if err != nil {
		return err
	}
	_, overridden := c.Overrides[config.Sandbox.Name]
	if wanted || overridden {
		t.Sandbox = wanted
	}
	if t.Sandbox {
		return sandbox.Available()
	}
	return nil
}

func chooseWrap(c config.Config, recorded string) string {
	if wrap, overridden := c.Overrides[config.Wrap.Name]; overridden {
		return wrap
	}
	return cmp.Or(recorded, c.Get(config.Wrap))
}

// checkWrap refuses a wrapper that would not get the agent's command line, which is appended to it.
func checkWrap(wrap string) error {
	lastLine := wrap[strings.LastIndexByte(wrap, '\n')+1:]
	endsInComment := strings.HasPrefix(lastLine, "#") || strings.Contains(lastLine, " #")
	endsInSeparator := strings.TrimRight(lastLine, ";&|") != lastLine
	if endsInComment || endsInSeparator {
		return fault.New(fault.Usage, "the wrap setting ends in a comment or a separator, so the agent would not run inside it").
			Hint("end it with the wrapper's last argument")
	}
	return nil
}

// checkSameConfinement refuses flags that would change the confinement of a task whose holder has its command line already.
func checkSameConfinement(f *fleet.Fleet, t *fleet.Task) error {
	_, sandboxOverridden := f.Overrides[config.Sandbox.Name]
	overridden := sandboxOverridden || f.Overrides[config.Wrap.Name] != ""
	if !t.Status.Held || !overridden {
		return nil
	}
	asked := t.Task
	if err := ChooseConfinement(config.Config{Overrides: f.Overrides}, &asked); err != nil {
		return err
	}
	if sameConfinement(&asked, &t.Task) {
		return nil
	}
	return fault.New(fault.Refused, "%s has been started already, with another sandbox or wrapper", t.Ref).
		Hint("stop it first: fl stop %s", t.Ref).Offer(fault.Stop, t.ID)
}

func sameConfinement(a, b *state.Task) bool { return a.Sandbox == b.Sandbox && a.Wrap == b.Wrap }

// confineAgent returns the command line that runs an agent inside its task's wrapper and sandbox.
// Access is what the agent may do to the task's directory, and folder is Launch.Folder, which it may read.
func confineAgent(
	store state.Store, t *state.Task, kind agent.Kind, access sandbox.Access, folder string, argv []string,
) ([]string, error) {
	executable := argv[0]
	if t.Wrap != "" {
		// The wrapper gets the agent's name and not its path, since a container has its own PATH.
		wrapper := []string{"/bin/sh", "-c", t.Wrap + ` "$@"`, "sh", kind.Command[0]}
		argv = slices.Concat(wrapper, argv[1:])
	}
	if !t.Sandbox {
		return argv, nil
	}

	box := sandbox.ForCheckout(task.RepoOf(t), t.Path, access)
	box.Dir = startDir(t)
	box.Paths[env.Self()] = sandbox.Readable
	box.Paths[folder] = sandbox.Readable // its prompt, its files, and the socket for its hooks
	box.Paths[executable] = sandbox.Readable
	if program := kind.BuiltInProgram(); program != "" {
		box.Paths[program] = sandbox.Readable
	}
	privateSettings := store.CacheFile("planner-" + kind.Name)
	if t.ID != "" {
		privateSettings = store.TaskFile(t.ID, "settings-"+kind.Name)
	}
	var writable []string
	for _, path := range kind.Writes {
		path = fsutil.FromHome(path)
		writable = append(writable, path)
		box.Paths[path] = sandbox.Writable
	}
	homes := slices.DeleteFunc(kind.Homes(), func(home agent.Home) bool { return slices.Contains(writable, home.Path) })
	if err := box.AddSettings(homes, privateSettings); err != nil {
		return nil, fmt.Errorf("give the sandbox the settings of %s: %w", kind.Name, err)
	}
	return box.Wrap(argv)
}

// Confined returns a function that puts a command line in a task's sandbox, if the task has one.
// The command may write the checkout at dir, and read the other paths.
func Confined(store state.Store, t *state.Task, dir string, readable ...string) func(argv []string) ([]string, error) {
	return func(argv []string) ([]string, error) {
		if !t.Sandbox {
			return argv, nil
		}
		box := sandbox.ForCheckout(task.RepoOf(t), dir, sandbox.Writable)
		for _, path := range readable {
			box.Paths[path] = sandbox.Readable
		}
		box.Paths[store.TaskFile(t.ID, task.PromptFile)] = sandbox.Readable
		return box.Wrap(argv)
	}
}

// ConfineGit keeps fl's own git calls in a sandboxed task's worktree from running the task's code outside the sandbox.
// The worktree may be nil.
func ConfineGit(ctx context.Context, t *state.Task, w *git.Worktree) {
	if t.Sandbox && w != nil {
		sandbox.Confine(ctx, task.RepoOf(t), w)
	}
}
