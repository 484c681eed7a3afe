package main

import "context"

// version is set by the build.
var version = "devel"

func (a *app) version() *command {
	c := newCommand("version", "", "print the version", "It is the tag or commit that fl was built from.")
	c.needs = needs{effect: onlyPrints}
	return c.runs(func(context.Context, []string) error { return a.print("fl " + version) })
}
