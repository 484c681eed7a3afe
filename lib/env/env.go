package env

import (
	"os"
	"slices"
	"strconv"

	"fl/lib/config"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/state"
)

// ownNames tie a process to one task, terminal or operation of fl's.
var ownNames = []string{Repo, Task, TaskPort, PromptFile, TaskID, TaskState, TaskProgram, Shell, Tab, Landing, GitRunFor, Debug, AutomationPrompt}

// callerNames describe the caller's directory and terminal, and the commit whose hook it may be.
var callerNames = []string{"PWD", "OLDPWD", "COLUMNS", "LINES", "GIT_AUTHOR_DATE", "GIT_REFLOG_ACTION"}

// Neutral returns the caller's environment without fl's secrets, without all that ties it to one repository, task or
// terminal, and without the other variables that are named.
func Neutral(others ...string) []string {
	dropped := slices.Concat(ownNames, callerNames, git.LocalEnv, others)
	for _, secret := range config.Secrets {
		dropped = append(dropped, secret.EnvName())
	}
	return proc.Without(os.Environ(), dropped...)
}

// Describe returns the entries that tell a program which task it runs for.
func Describe(t *state.Task, promptFile string) []string {
	return []string{
		Repo + "=" + t.Repo,
		Task + "=" + t.Name,
		TaskPort + "=" + strconv.Itoa(t.Port),
		PromptFile + "=" + promptFile,
	}
}
