package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Hooks returns the folder from which git would take hooks in the checkout at dir.
func (r *Repo) Hooks(ctx context.Context, dir string) (string, error) {
	if config, err := r.Config(ctx); config["core.hookspath"] == "" && config["extensions.worktreeconfig"] == "" {
		return filepath.Join(r.Common, "hooks"), err
	}
	path, err := In(dir).Output(ctx, "rev-parse", "--git-path", "hooks")
	return absolute(dir, path), err
}

// MayRunHook reports whether git could have a hook for an event: as a file in the hooks folder, or in its config.
// Which of those in the config apply is left to git hook run.
func (r *Repo) MayRunHook(ctx context.Context, hooksDir, event string) bool {
	if info, err := os.Stat(filepath.Join(hooksDir, event)); err == nil && info.Mode()&0o111 != 0 {
		return true
	}
	config, _ := r.Config(ctx) // the caller has had this error already
	for name := range config {
		if strings.HasPrefix(name, "hook.") && strings.HasSuffix(name, ".event") {
			return true
		}
	}
	return false
}

// RunHook runs all hooks of an event, if it has any.
func (g Git) RunHook(ctx context.Context, event string, args ...string) error {
	return g.Run(ctx, append([]string{"hook", "run", "--ignore-missing", event, "--"}, args...)...)
}

// RunHookOn is RunHook for the hook in a file, with standard input, which git hook run can give only since git 2.40.
func (g Git) RunHookOn(ctx context.Context, file, input string, args ...string) error {
	const unknownOption = 129
	stdin, err := os.CreateTemp("", "fl-hook")
	if err != nil {
		return err
	}
	defer os.Remove(stdin.Name())
	_, err = stdin.WriteString(input)
	if err := errors.Join(err, stdin.Close()); err != nil {
		return err
	}
	err = g.Run(ctx, append([]string{"hook", "run", "--ignore-missing", "--to-stdin=" + stdin.Name(), filepath.Base(file), "--"}, args...)...)
	if !Exited(err, unknownOption) {
		return err
	}
	return g.Config("alias.fl-hook=!"+shellescape.Quote(file)).Feed(input).Run(ctx, append([]string{"fl-hook"}, args...)...)
}
