// Package task has what the stages of a task's life share: edits of its record, its prompt and environment,
// names, ports, locks, intents and the steps that undo reverses.
package task
