package agent

import (
	"cmp"
	"fmt"
	"slices"

	"fl/lib/config"
	"fl/lib/fault"
)

// Planner returns an agent that can read a request on stdin, change nothing, and print its answer.
// It is the preferred agent if that can, and otherwise the agent setting's, or the first installed one that can.
// A one-shot run asks nothing about trust, so a kind's plan arguments leave out the repository's hooks, settings and servers.
func Planner(c config.Config, preferred string) (Kind, error) {
	kinds := Kinds(c)
	rank := func(k Kind) int { return slices.Index([]string{c.Get(config.Agent), preferred}, k.Name) }
	slices.SortStableFunc(kinds, func(a, b Kind) int { return cmp.Compare(rank(b), rank(a)) })
	for _, k := range kinds {
		if k.invalid != nil && rank(k) >= 0 { // the request must not go to another account by mistake
			return Kind{}, k.invalid
		}
		if k.Plan != nil && k.Installed() {
			return k, nil
		}
	}
	planners := products("or", func(p *profile) bool { return p.spec.Plan != nil })
	return Kind{}, fault.New(fault.Failed, "no installed agent can make a plan").
		Hint("install " + planners + ", or set plan under [agents.NAME] in the config file")
}

// PlanInvocation works out the command line and the variables of a Planner's run. Of the launch it takes the places,
// and any arguments of the task's own agent, which a kind may look through for the user's rules.
func (k Kind) PlanInvocation(l Launch) (Invocation, error) {
	executable, err := k.Executable()
	if err != nil {
		return Invocation{}, err
	}
	invocation := Invocation{Argv: slices.Concat(k.Command, k.Plan)}
	if k.profile.plan != nil {
		invocation, err = k.profile.plan(k, l)
		if err != nil {
			return Invocation{}, fmt.Errorf("prepare the plan by %s: %w", k.Name, err)
		}
	}
	invocation.Argv[0] = executable
	invocation.Env = append(invocation.Env, k.Environment()...)
	return invocation, nil
}
