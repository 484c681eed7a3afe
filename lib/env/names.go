// Package env makes the environment of agents, checks and hooks. It knows the path of fl itself, and every FL_ name
// other than those of settings.
package env

import "fl/lib/git"

// What all that runs on a task's behalf is told, as fl(1) documents it.
const (
	Repo       = "FL_REPO"
	Task       = "FL_TASK"
	TaskPort   = "FL_TASK_PORT"
	PromptFile = "FL_PROMPT_FILE"
)

// What fl tells a later fl about the place in which it runs.
const (
	TaskID      = "FL_TASK_ID"      // under a holder: the id of its task
	TaskState   = "FL_TASK_STATE"   // under a holder: the state folder
	TaskProgram = "FL_TASK_PROGRAM" // under a holder: the fl that the agent's hooks run
	Shell       = "FL_SHELL"        // in a task's shell: the key of that shell
	Tab         = "FL_TAB"          // in a terminal tab of fl's: the key of that tab
	Landing     = "FL_LANDING"      // in the hooks that a landing runs: the git directory of its repository
	GitRunFor   = git.EnvRunFor     // in a git that may outlive fl: the pid of that fl
	Sandboxed   = "FL_SANDBOXED"    // inside the sandbox
	Messages    = "FL_MESSAGES"     // for one command from another machine: write messages as JSON
)

// Debug, when set, has each git call, lock and decision traced on stderr.
const Debug = "FL_DEBUG"

// AutomationPrompt holds the prompt of an agent that the automation API started.
const AutomationPrompt = "AGENTRIX_PROMPT"
