// Package mux talks to the terminal multiplexer that fl runs in. A dead or hung one never blocks a command.
package mux

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"time"
)

const patience = time.Second

// InView reports whether this process's terminal is known to be showing. Outside a multiplexer it is.
func InView(ctx context.Context) bool {
	if os.Getenv("TMUX") == "" {
		return os.Getenv("ZELLIJ") == ""
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "tmux", "display-message", "-p", "-t", os.Getenv("TMUX_PANE"), "#{&&:#{window_active},#{session_attached}}")
	cmd.WaitDelay = patience
	out, _ := cmd.Output() // no answer is not a yes
	return strings.TrimSpace(string(out)) == "1"
}
