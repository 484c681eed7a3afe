package agent

import (
	"slices"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/state"
)

// oneShotRole replaces an agent's own system prompt, which is most of what a short request would cost.
const oneShotRole = "You write short texts about code changes. You have no tools. Answer with the text alone."

// OneShot returns the agent that answers a short request about a task, through PlanInvocation. It is the task's own kind,
// so that the code goes to no other account, or the usual planner if the task has no agent.
// A kind that has no cheaper way runs as it does for a plan.
func OneShot(c config.Config, t *state.Task) (Kind, error) {
	k, err := Planner(c, t.Agent)
	if err != nil {
		return Kind{}, fault.New(fault.Failed, "no agent can be asked: %w", err)
	}
	hasAgent := !slices.Contains([]string{"", Shell, Program}, t.Agent)
	if hasAgent && k.Name != t.Agent {
		return Kind{}, fault.New(fault.Failed, "%s is not installed, or has no plan arguments in the config file", t.Agent)
	}
	if k.profile.oneShot != nil {
		k.profile.plan = k.profile.oneShot
	}
	return k, nil
}

// KeepsTools reports whether the kind can still read files when it answers a short request.
func (k Kind) KeepsTools() bool { return k.profile.oneShot == nil }
