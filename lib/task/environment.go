package task

import (
	"os"

	"fl/lib/agent"
	"fl/lib/env"
	"fl/lib/mux"
	"fl/lib/proc"
	"fl/lib/state"
)

// Environment returns the caller's environment, without fl's secrets and without all that ties it to one repository,
// task, agent or terminal.
func Environment() []string {
	return agent.UndoCommandVariables(env.Neutral(agent.SessionMarkers()...))
}

// EnvironmentIn returns Environment for the checkout of a task's repository at dir.
func EnvironmentIn(t *state.Task, dir string) []string {
	return env.Rehome(Environment(), t, dir, agent.HomeVariables())
}

// EnvironmentOf returns the environment of all that runs on a task's behalf, in the directory that its record names.
func EnvironmentOf(store state.Store, t *state.Task) []string {
	return append(EnvironmentIn(t, t.Path), env.Describe(t, store.TaskFile(t.ID, PromptFile))...)
}

// HeldEnvironment returns the environment of a task's program whose terminal is a holder's, and so is in no multiplexer.
func HeldEnvironment(store state.Store, t *state.Task) []string {
	entries := proc.Without(EnvironmentOf(store, t), mux.Variables...)
	term := os.Getenv("TERM")
	if term == "" || term == "dumb" { // as under cron
		entries = append(entries, "TERM=xterm-256color")
	}
	return entries
}
