package proc

import (
	"os"
	"slices"
	"strings"
)

// EnvironmentAbove returns the environment that the nearest ancestor was started with, of those that lack one of the
// named variables. That ancestor is the one that set the variable for its children. It returns nil if there is none to read.
func EnvironmentAbove(names []string) []string {
	const mostGenerations = 100 // pids that are reused meanwhile can make a cycle
	pid := os.Getppid()
	for range mostGenerations {
		ancestor, running := inspect(pid)
		if !running {
			return nil
		}
		entries := environ(pid)
		readable := slices.ContainsFunc(entries, func(entry string) bool { return strings.Contains(entry, "=") })
		lacksOne := slices.ContainsFunc(names, func(name string) bool { return Entry(entries, name) == "" })
		if readable && lacksOne {
			return entries
		}
		pid = ancestor.parent
	}
	return nil
}

// Entry returns a variable's entry in an environment, as NAME=VALUE, or "" if it is not set.
func Entry(entries []string, name string) string {
	for _, entry := range slices.Backward(entries) {
		if strings.HasPrefix(entry, name+"=") {
			return entry
		}
	}
	return ""
}
