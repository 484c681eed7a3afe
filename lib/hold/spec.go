package hold

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"fl/lib/agent"
	"fl/lib/background"
	"fl/lib/config"
	"fl/lib/hold/screen"
	"fl/lib/state"
)

// Command is the subcommand of fl that calls Serve.
const Command = "_hold"

// Spec is what a holder is to run.
type Spec struct {
	Store      state.Store
	Task       state.Task
	Dir        string // where the agent starts; by default in the task's path
	Plan       agent.Invocation
	Env        []string         // Plan.Env is added
	Recipe     []byte           // for Remake; nil if no change of trust can bear on the launch
	Trusted    bool             // the user had trusted the repository when Plan was made
	Table      config.AgentSpec // from which Plan was made
	IdleStop   time.Duration    // after which an idle agent is put to sleep; 0 for never
	Prompt     string           // the start of the first prompt, if this launch gives one
	Prompted   bool             // an earlier launch gave it
	LastTurn   state.Turn       // as an earlier launch left it
	Unread     bool             // an earlier launch was lost while it was done
	Prepare    string           // a shell script that runs first, in the same terminal and the task's path
	Size       Size
	Colours    screen.Colours
	Automated  bool
	Queued     bool // the agent waits for a Release
	Unfollowed bool // it is no task, so nothing follows a change of its state
}

// Launcher is what a holder needs of the code that has launched it.
type Launcher interface {
	// Remake works out a launch again from Spec.Recipe.
	Remake(Spec) (agent.Invocation, error)
	// Reopen works out the launch of an agent that has slept.
	Reopen(Spec, agent.Wakeup) (agent.Invocation, error)
	// IsVerifying reports whether the last turn of a task with that status is being verified.
	IsVerifying(store state.Store, id string, status state.Status) bool
}

// Start runs a holder in the background, and returns once its agent runs.
func Start(spec Spec, env []string) error {
	cmd := background.Command(env, Command, spec.Task.Name) // the name is for ps
	encoded, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	cmd.Stdin = strings.NewReader(string(encoded))
	answers, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("start the holder: %w", err)
	}
	var answer response
	err = readJSON(answers, &answer)
	go func() { _ = cmd.Wait() }() // only to leave no zombie
	if err != nil {
		return fmt.Errorf("the holder ended as it started: %w", err)
	}
	return answer.err()
}
