package agent

func claudeOneShot(k Kind, l Launch) (Invocation, error) {
	k.Plan = []string{
		"--print", "--no-session-persistence", "--safe-mode", "--strict-mcp-config", "--setting-sources=user",
		`--settings={"disableAllHooks":true}`, "--tools=", "--model=haiku", "--system-prompt=" + oneShotRole,
	}
	l.Repo = "" // with no tools there is nothing for the user's hooks to guard
	invocation, err := claudePlan(k, l)
	invocation.Env = append(invocation.Env, "MAX_THINKING_TOKENS=0")
	return invocation, err
}
