package agent

import (
	"cmp"
	"slices"

	"fl/lib/config"
	"fl/lib/fault"
)

// Planner returns the command line of an agent that reads a request on stdin, changes nothing, and prints its answer.
// It is the preferred agent if that can, and otherwise the agent setting's, or the first installed one that can.
func Planner(c config.Config, preferred string) (Kind, []string, error) {
	kinds := Kinds(c)
	rank := func(k Kind) int { return slices.Index([]string{c.Get(config.Agent), preferred}, k.Name) }
	slices.SortStableFunc(kinds, func(a, b Kind) int { return cmp.Compare(rank(b), rank(a)) })
	for _, k := range kinds {
		if executable, err := k.Executable(); err == nil && k.AgentSpec.Plan != nil {
			return k, slices.Concat([]string{executable}, k.Command[1:], k.AgentSpec.Plan), nil
		}
	}
	return Kind{}, nil, fault.New(fault.Failed, "no installed agent can make a plan").
		Hint("install Claude Code or Codex, or set plan under [agents.NAME] in the config file")
}

// A one-shot run asks nothing about trust, so the repository's own hooks, settings and servers are left out.
var (
	claudePlan = []string{
		"--print", "--no-session-persistence", "--strict-mcp-config", "--setting-sources=user", `--settings={"disableAllHooks":true}`,
		"--tools=Read,Grep,Glob",
	}
	codexPlan = []string{"exec", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only", "-c", "features.hooks=false", "-"}
)
