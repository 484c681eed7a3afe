package agent

import (
	"cmp"
	"slices"

	"fl/lib/config"
	"fl/lib/fault"
)

// Planner returns the command line of an agent that reads a request on stdin, changes nothing, and prints its answer.
// It is the preferred agent if that can, and otherwise the agent setting's, or the first installed one that can.
// A one-shot run asks nothing about trust, so a kind's plan arguments leave out the repository's hooks, settings and servers.
func Planner(c config.Config, preferred string) (Kind, []string, error) {
	kinds := Kinds(c)
	rank := func(k Kind) int { return slices.Index([]string{c.Get(config.Agent), preferred}, k.Name) }
	slices.SortStableFunc(kinds, func(a, b Kind) int { return cmp.Compare(rank(b), rank(a)) })
	for _, k := range kinds {
		if k.invalid != nil && rank(k) >= 0 { // the request must not go to another account by mistake
			return Kind{}, nil, k.invalid
		}
		if k.Plan == nil {
			continue
		}
		if executable, err := k.Executable(); err == nil {
			return k, slices.Concat([]string{executable}, k.Command[1:], k.Plan), nil
		}
	}
	planners := products("or", func(p *profile) bool { return p.spec.Plan != nil })
	return Kind{}, nil, fault.New(fault.Failed, "no installed agent can make a plan").
		Hint("install " + planners + ", or set plan under [agents.NAME] in the config file")
}
