package agent

import (
	"path/filepath"
	"slices"
	"strconv"
)

func codexOneShot(k Kind, l Launch) (Invocation, error) {
	role := filepath.Join(l.Folder, "instructions.md")
	args := []string{"exec", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"}
	for _, setting := range []string{
		"model_reasoning_effort=low", "model_instructions_file=" + strconv.Quote(role), "project_doc_max_bytes=0",
		"web_search=disabled", "notify=[]", "features.hooks=false", "features.shell_tool=false", "features.multi_agent=false",
		"features.goals=false",
	} {
		args = append(args, "-c", setting)
	}
	return Invocation{Argv: slices.Concat(k.Command, args, []string{"-"}), Files: map[string]string{role: oneShotRole}}, nil
}
