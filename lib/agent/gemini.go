package agent

import "fl/lib/config"

var gemini = profile{
	name:    "gemini",
	product: "Gemini CLI",
	spec: config.AgentSpec{
		Command: []string{"gemini"},
		Prompt:  []string{"--prompt-interactive={prompt}"},
		Resume:  []string{"--resume", "latest"},
		Yolo:    []string{"--approval-mode=yolo"},
	},
	defaultHome: "~/.gemini",
	homes:       geminiHomes,
}

func geminiHomes(k Kind) []Home {
	return []Home{{
		Path:          k.homeDir(),
		Conversations: "tmp",
		Login:         "oauth_creds.json",
		Shared:        []string{"history", "projects.json"},
	}}
}
