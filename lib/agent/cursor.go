package agent

import "fl/lib/config"

var cursor = profile{
	name:    "cursor",
	product: "Cursor",
	spec: config.AgentSpec{
		Command: []string{"cursor-agent"},
		Prompt:  []string{"--", "{prompt}"},
		Resume:  []string{"--continue"},
		Yolo:    []string{"--force"},
		Writes:  []string{"~/.config/cursor"},
	},
	defaultHome: "~/.cursor",
	homes:       cursorHomes,
}

func cursorHomes(k Kind) []Home {
	return []Home{{Path: k.homeDir(), Conversations: "chats", Scratch: []string{"projects"}}}
}
