package task

import (
	"cmp"
	"path/filepath"
	"strings"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/sandbox"
	"fl/lib/state"
)

// chooseConfinement brings a record into line with the settings. Only a flag lets a task out of what it was in.
func chooseConfinement(c config.Config, t *state.Task) error {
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
	} else if err := chooseConfinement(config.Config{Flags: f.Flags}, &asked); err != nil || asked.Sandbox == t.Sandbox && asked.Wrap == t.Wrap {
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
	self, err := Self()
	settings, _ := config.Path()
	paths := map[string]sandbox.Access{
		store.Dir: sandbox.Hidden, filepath.Dir(settings): sandbox.Hidden, settings: sandbox.Hidden, // it may hold the server's password
		self: sandbox.Readable, executable: sandbox.Readable, t.Repo: sandbox.Readable, t.GitDir: sandbox.Readable,
		filepath.Join(t.Path, ".git"): sandbox.Readable,
	}
	if paths[t.Path] = access; t.ID != "" {
		paths[store.TaskFile(t.ID, "")] = sandbox.Readable // its prompt, and the socket for its hooks
	}
	for _, path := range kind.Settings() {
		paths[path] = sandbox.Writable
	}
	for _, path := range agent.Doors() {
		paths[path] = sandbox.Hidden
	}
	if err != nil {
		return nil, err
	}
	return sandbox.Wrap(paths, t.Path, argv)
}
