package main

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/ui"
	"fl/lib/web"
)

func (a *app) serve() *command {
	c := newCommand("serve", "", "show the fleet in a browser, and serve the HTTP API", `
		Prints its URL and, unless you have set one, a new password. The page has the fleet, its terminals, diffs and
		plans, and spawns, checks, merges and removes. It is one more view: stopping the server disturbs no agent.
		Text that you have typed and not sent stays in the browser until you log out.

		Whoever logs in has a shell as you. It listens on this machine alone unless told otherwise, and speaks plain
		HTTP. Other users can read a command line, so give secrets in FL_PASSWORD, FL_API_KEY and FL_NGROK_API_KEY, or
		save them once. The API is in fl-http(7).`,
		`fl serve --port 0`,
		`FL_PASSWORD="$(cat secret)" fl serve --workdir ~/src --save`)
	for _, s := range append([]config.Setting{config.Target}, config.Serving...) {
		c.setting(a, s)
	}
	for short, s := range map[string]config.Setting{"H": config.Host, "p": config.Port, "w": config.Workdir, "P": config.Password, "u": config.UI} {
		c.FlagSet.Var(c.FlagSet.Lookup(s.Name).Value, short, "`"+s.Value+"`"+valueMark+"the same as --"+s.Name)
	}
	save := c.FlagSet.Bool("save", false, "write the settings given here, and any secrets in the environment, to the config file, which is made private, and exit")
	c.needs = needs{runsPrograms: true}
	return c.runs(func(ctx context.Context, _ []string) error {
		for _, secret := range config.Secrets {
			if value := os.Getenv(secret.EnvName()); *save && value != "" {
				a.settings[secret.Name] = cmp.Or(a.settings[secret.Name], value)
			}
		}
		options, err := web.OptionsOf(ctx, a.Fleet)
		switch {
		case err != nil:
			return err
		case !*save:
			return web.Serve(ctx, a.Fleet, options, func(line string) { _ = a.print(line) }) // it serves with nobody reading
		case len(a.settings) == 0:
			return c.misuse("--save needs a setting to save")
		}
		for name, path := range map[string]string{config.Workdir.Name: options.Workdir, config.UI.Name: options.UI} {
			if a.settings[name] != "" {
				a.settings[name] = path
			}
		}
		path, err := config.Save(a.settings)
		if err == nil {
			a.note("saved %s in %s", fault.List(slices.Sorted(maps.Keys(a.settings))), ui.Home(path))
		}
		return err
	})
}
