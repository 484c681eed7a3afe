package main

import "slices"

// group is a heading in the help. Commands under none are fl's own, and may change.
type group struct {
	title    string
	commands []*command
}

func (a *app) groups() []group {
	return []group{
		{"Start", []*command{a.spawn(), a.resume(), a.stop(), a.rename()}},
		{"See", []*command{a.ls(), a.status(), a.peek(), a.path()}},
		{"Talk", []*command{a.attach(), a.send(), a.wait()}},
		{"Land", []*command{a.diff(), a.log(), a.merge(), a.archive(), a.rm(), a.undo(), a.gc()}},
		{"Set up", []*command{a.version(), a.help()}},
		{"", []*command{a.hold(), a.tidy()}},
	}
}

// bareCommand is what fl does when given none.
func (a *app) bareCommand() string { return "help" }

func worksWithoutHome(name string) bool {
	return slices.Contains([]string{"help", "version", "prompt", "init"}, name)
}
