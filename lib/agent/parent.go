package agent

import (
	"os"
	"slices"
	"strings"

	"fl/lib/proc"
)

// An agent may run fl. What that parent has set for its own commands must not reach the agents that fl starts.

// SessionMarkers returns the variables by which an agent tells its children that they are inside it.
// A new agent that inherits them may refuse to start, or keep no transcript.
func SessionMarkers() (names []string) {
	for _, p := range builtIn {
		names = append(names, p.sessionMarkers...)
	}
	return names
}

// UndoCommandVariables takes out of an environment what a parent agent sets for its commands, such as a pager.
// Where the parent itself was started with such a variable, that value is the user's, and is put back.
func UndoCommandVariables(entries []string) []string {
	for _, p := range builtIn {
		markers := p.markersSet()
		if len(markers) > 0 && len(p.commandVariables) > 0 {
			entries = restore(entries, p.commandVariables, proc.EnvironmentAbove(markers))
		}
	}
	return entries
}

// markersSet returns those of the kind's session markers that this process has.
func (p *profile) markersSet() (names []string) {
	for _, name := range p.sessionMarkers {
		if _, set := os.LookupEnv(name); set {
			names = append(names, name)
		}
	}
	return names
}

// restore replaces the imposed entries of an environment with those of the original one, or else drops them.
// An imposed name with no value stands for any value.
func restore(entries, imposed, original []string) (restored []string) {
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		if slices.Contains(imposed, entry) || slices.Contains(imposed, name) {
			entry = proc.Entry(original, name)
		}
		if entry != "" {
			restored = append(restored, entry)
		}
	}
	return restored
}
