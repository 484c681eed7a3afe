package agent

import (
	"slices"

	"fl/lib/fsutil"
	"fl/lib/proc"
)

// sharedServer is a background process to which agents started by hand give their conversations. It is the user's own.
type sharedServer struct {
	pids func(home string) []int // of the server and its helpers, as their files say

	// release gives the arguments of the commands that make the server let go of a conversation which nobody has open.
	// It is for a kind whose program is only a client, which may quit without any hook.
	release func(id string) [][]string

	// stop gives the arguments that end a conversation in the server, or nil if it runs elsewhere.
	// It is for a server that would start a killed conversation again.
	stop func(home, id string) []string
}

// pidsOnFile reads the pid in each of the JSON files that exists.
func pidsOnFile(paths ...string) (pids []int) {
	for _, path := range paths {
		var file struct{ PID int }
		if fsutil.ReadJSON(path, &file) {
			pids = append(pids, file.PID)
		}
	}
	return pids
}

func (k Kind) servers() (running []proc.ID) {
	if k.profile.byHand.server.pids == nil {
		return nil
	}
	for _, pid := range k.profile.byHand.server.pids(k.homeDir()) {
		if id := proc.Identify(pid); id.PID != 0 {
			running = append(running, id)
		}
	}
	return running
}

// SharedServers returns the running servers of the kind's home, and of the usual home of every built-in kind.
func (k Kind) SharedServers() []proc.ID {
	running := k.servers()
	for _, p := range builtIn {
		running = append(running, Named(p.name).servers()...)
	}
	return running
}

// ClientIn returns a program at work in dir that may show a conversation which runs in the server, or the zero ID.
// It is always that for a process that is no such server.
func (k Kind) ClientIn(dir string, server proc.ID) proc.ID {
	if k.profile.byHand.server.release == nil {
		return proc.ID{}
	}
	servers := k.servers()
	if !slices.Contains(servers, server) {
		return proc.ID{}
	}
	for _, pid := range proc.Inside(dir) {
		id := proc.Identify(pid)
		if id.Name() == k.profile.spec.Command[0] && !slices.Contains(servers, id) {
			return id
		}
	}
	return proc.ID{}
}

// ReleaseCommands returns the command lines that take a conversation from the kind's server, if that is running.
func (k Kind) ReleaseCommands(id string) (commands [][]string) {
	if k.profile.byHand.server.release == nil || len(k.servers()) == 0 {
		return nil
	}
	for _, args := range k.profile.byHand.server.release(id) {
		commands = append(commands, slices.Concat(k.Command, args))
	}
	return commands
}

// StopCommand returns the command line that ends a conversation which runs in the kind's server, or nil.
func (k Kind) StopCommand(id string) []string {
	if k.profile.byHand.server.stop == nil || len(k.servers()) == 0 {
		return nil
	}
	args := k.profile.byHand.server.stop(k.homeDir(), id)
	if args == nil {
		return nil
	}
	return slices.Concat(k.Command, args)
}
