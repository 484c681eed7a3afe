package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"fl/lib/dev/testkit"
	"fl/lib/fsutil"
)

// failing makes a testkit.T of the way in which a benchmark fails.
type failing struct{}

func (failing) Fatal(args ...any) { panic(fmt.Sprint(args...)) }
func (failing) Skip(args ...any)  { panic(fmt.Sprint(args...)) }

// agentsFlag makes this program run one of agentGroups in a world that exists, from a network of its own.
const agentsFlag = "--agents-in"

var agentGroups = map[string]func(*world){"answer": timeAgents, "idle-stop": measureIdleAgents}

// withRealAgents runs one of agentGroups in a process of its own.
func (w *world) withRealAgents(group string) {
	if !fsutil.Exists(filepath.Join(testkit.Root(), ".tools/agents")) {
		log.Printf("the agents are not installed, so %s is not measured", group)
		return
	}
	cmd := exec.Command(os.Args[0], agentsFlag, w.dir, group)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	check(cmd.Run())
}

// runAgentGroup is that process. It returns an exit code.
func runAgentGroup(outer, group string) int {
	return testkit.Offline(func() int {
		w := smallWorld(outer, group)
		variables, stop := testkit.Agents(failing{}, w.dir, w.repo)
		defer stop()
		agentGroups[group](w.with(variables...))
		return 0
	})
}

// smallWorld makes a world inside another, with an empty home and an empty repository.
func smallWorld(outer, name string) *world {
	dir := filepath.Join(outer, name)
	check(os.MkdirAll(filepath.Join(dir, "bin"), 0o700))
	check(os.Symlink(filepath.Join(outer, "system"), filepath.Join(dir, "system")))
	check(os.Symlink(filepath.Join(outer, "bin/fl"), filepath.Join(dir, "bin/fl")))
	variables, err := testkit.Env(dir, filepath.Join(dir, "system"))
	check(err)
	w := &world{dir: dir, repo: dir, env: variables}
	w.sh(`git init -q -b main repo; cd repo; git -c user.name=Bench -c user.email=bench@example.invalid commit -qm start --allow-empty`)
	w.repo = filepath.Join(dir, "repo")
	return w
}
