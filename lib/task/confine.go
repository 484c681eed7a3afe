package task

import (
	"cmp"
	"path/filepath"

	"fl/lib/agent"
	"fl/lib/config"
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
	if err == nil && t.Sandbox {
		return sandbox.Available()
	}
	return err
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
