package layout

import (
	"strings"
	"unicode"

	"fl/lib/config"
	"fl/lib/fault"
)

// nameMark stands for the task's name in a template that has been read. No path or ref can hold it.
const nameMark = "\x00"

// readTemplate checks a setting's value, and returns it with the repository filled in and nameMark for the name.
func readTemplate(setting config.Setting, value, root string) (string, error) {
	const repoField, nameField = "{{repo}}", "{{name}}"
	if strings.ContainsFunc(value, unicode.IsControl) {
		return "", badTemplate(setting, value, "has a control character")
	}
	literal := strings.NewReplacer(repoField, "", nameField, "").Replace(value)
	if strings.Contains(literal, "{{") || strings.Contains(literal, "}}") {
		return "", badTemplate(setting, value, "has a field other than {{repo}} and {{name}}")
	}
	if !strings.Contains(value, nameField) {
		return "", badTemplate(setting, value, "has no {{name}}")
	}
	repo := strings.TrimSuffix(ShortRepoName(root), ".git")
	return strings.NewReplacer(repoField, repo, nameField, nameMark).Replace(value), nil
}

func badTemplate(setting config.Setting, value, problem string) error {
	example := "../{{repo}}-{{name}}"
	if setting == config.BranchTemplate {
		example = "ada/{{name}}"
	}
	return fault.New(fault.Failed, "setting %s is %q, which %s", setting.Name, value, problem).
		Hint("set it to a template such as %s", example)
}
