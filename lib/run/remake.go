package run

import (
	"encoding/json"
	"fmt"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/hold"
	"fl/lib/state"
)

// recipe is what a holder keeps of a launch, beside the task's record, to make it again when the user's trust changes.
type recipe struct {
	Table  config.AgentSpec
	Last   state.Status
	Prompt string
	File   string
}

// recipeFor returns a launch's recipe, or nil if no change of trust can bear on the launch.
func recipeFor(t *state.Task, l Launch, trusted bool) ([]byte, error) {
	startsNowWithTrust := trusted && t.Queue == nil
	if startsNowWithTrust || t.Untrusted || !l.Kind.AsksAboutTrust() {
		return nil, nil
	}
	encoded, err := json.Marshal(recipe{Table: l.Kind.AgentSpec, Last: l.Last, Prompt: l.Prompt, File: l.File})
	if err != nil {
		return nil, fmt.Errorf("encode the launch of %s: %w", t.Name, err)
	}
	return encoded, nil
}

// Launcher is the hold.Launcher of a task's agent.
type Launcher struct{}

// Remake works out a launch again from its recipe.
func (Launcher) Remake(spec hold.Spec) (agent.Invocation, error) {
	var r recipe
	if err := json.Unmarshal(spec.Recipe, &r); err != nil {
		return agent.Invocation{}, fmt.Errorf("decode the launch of %s: %w", spec.Task.Name, err)
	}
	kind := agent.Of(&spec.Task)
	kind.AgentSpec = r.Table
	return Launch{Kind: kind, Last: r.Last, Prompt: r.Prompt, File: r.File}.invocation(spec.Store, &spec.Task)
}
