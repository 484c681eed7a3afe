package main

// group is a heading in the help. Commands under none are fl's own, and may change.
type group struct {
	title    string
	commands []*command
}

func (a *app) groups() []group {
	return []group{
		{"Start", []*command{a.spawn(), a.resume(), a.stop(), a.fork(), a.rename()}},
		{"See", []*command{a.ls(), a.status(), a.watch(), a.peek(), a.events(), a.grep(), a.usage(), a.prompt(), a.path(), a.cd()}},
		{"Talk", []*command{a.attach(), a.focus(), a.up(), a.send(), a.answer(), a.wait(), a.notify()}},
		{"Land", []*command{a.diff(), a.log(), a.conflicts(), a.sync(), a.check(), a.approve(), a.merge(), a.pr(), a.archive(), a.rm(), a.undo(), a.rewind(), a.gc()}},
		{"Set up", []*command{a.shellInit(), a.doctor(), a.hooks(), a.serve(), a.plans(), a.version(), a.help()}},
		{"", []*command{a.hold(), a.tidy(), a.warm(), a.advance(), a.feed(), a.findNames(), a.changed(), a.verify(), a.guardVerifier(), a.preview(), a.pick(), a.complete(), a.refreshPRs(), a.tab(), a.float(), a.add()}},
	}
}

// bareCommand is what fl does when given none.
func (a *app) bareCommand() string {
	if a.interactive() && a.out.Terminal {
		return "watch"
	}
	return "help"
}

// public returns the commands that are for users.
func (a *app) public() (commands []*command) {
	for _, g := range a.groups() {
		if g.title != "" {
			commands = append(commands, g.commands...)
		}
	}
	return commands
}
