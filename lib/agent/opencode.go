package agent

import "fl/lib/config"

var opencode = profile{
	name:    "opencode",
	product: "opencode",
	spec: config.AgentSpec{
		Command: []string{"opencode"},
		Prompt:  []string{"--prompt={prompt}"},
		Resume:  []string{"--continue"},
		Yolo:    []string{"--auto"},
		Writes:  []string{"~/.local/share/opencode", "~/.local/state/opencode"},
	},
	defaultHome: "~/.config/opencode",
	homes:       opencodeHomes,
}

func opencodeHomes(k Kind) []Home { return []Home{{Path: k.homeDir()}} }
