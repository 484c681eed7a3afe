package agent

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"fl/lib/config"
	"fl/lib/diag"
	"fl/lib/proc"
	"fl/lib/state"
)

// cursor follows what is written about Cursor's command line. It is tested only against a stand-in.
var cursor = profile{
	name:    "cursor",
	product: "Cursor",
	spec: config.AgentSpec{
		Command: []string{"cursor-agent"},
		Prompt:  []string{"--", "{prompt}"},
		Yolo:    []string{"--force"},
		Plan:    []string{"--print", "--mode=ask", "--output-format=text"}, // the mode that only reads and answers
	},

	findProgram:    cursorProgram,
	launch:         cursorLaunch,
	instructions:   []string{"AGENTS.md"},
	sessionMarkers: []string{"CURSOR_AGENT"},
	hidesDialogs:   true,

	defaultHome: "~/.cursor",
	homes:       cursorHomes,
}

// cursorProgram finds Cursor by its newer name, agent. Other programs have that name too, so it must lead to Cursor's own file.
func cursorProgram() string {
	path, err := exec.LookPath("agent")
	if err != nil {
		return ""
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.Base(target) != "cursor-agent" {
		return ""
	}
	return path
}

// cursorLaunch never uses --continue, whose latest chat may be another task's.
func cursorLaunch(k Kind, l Launch) (Invocation, error) {
	var opened state.Conversation
	if !k.isGiven(l, "--resume", "--continue") {
		opened = cursorConversation(k, l)
	}
	var before []string
	if opened.ID != "" {
		before = []string{"--resume=" + opened.ID}
	}
	l.Prompt = unlikeSubcommand(l.Prompt)
	return Invocation{Argv: k.commandLine(l, before, k.promptArgs(l)), Conversation: opened}, nil
}

// cursorConversation returns the task's chat, or a new one. With neither, Cursor begins one that fl cannot resume.
func cursorConversation(k Kind, l Launch) state.Conversation {
	if l.Conversation.ID != "" {
		return l.Conversation
	}
	id, err := cursorCreateChat(k, l.Folder) // not in the worktree, since this run is outside any sandbox
	if err != nil {
		diag.Tracef("%s starts with no id for its chat: %v", k.Name, err)
	}
	return state.Conversation{ID: id}
}

// cursorCreateChat returns the id of a new chat. It waits for the id, and not for the program to end.
func cursorCreateChat(k Kind, dir string) (string, error) {
	const limit = 15 * time.Second
	executable, err := k.Executable()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	cmd := proc.Group(ctx, dir, os.Environ(), slices.Concat([]string{executable}, k.Command[1:], []string{"create-chat"})...)
	output, err := cmd.StdoutPipe()
	if err != nil {
		return "", fmt.Errorf("make a pipe for create-chat: %w", err)
	}
	if err := cmd.Start(); err != nil {
		return "", fmt.Errorf("run create-chat: %w", err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n') // whatever came is judged below
	cancel()
	_ = cmd.Wait() // it may just have been ended
	id := strings.TrimSpace(line)
	if err := uuid.Validate(id); err != nil {
		return "", fmt.Errorf("read the id from create-chat: %w", err)
	}
	return id, nil
}

func cursorHomes(k Kind) []Home {
	return []Home{
		{Path: k.homeDir(), Conversations: "chats", Scratch: []string{"projects"}},
		{Path: xdgFolder("XDG_CONFIG_HOME", "~/.config", "cursor"), Conversations: "chats", Login: "auth.json"},
	}
}
