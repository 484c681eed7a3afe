package agent

import (
	"encoding/json"
	"strings"
)

// contentBlock is a part of a message, in the shape that several agents share but for their words for a tool call.
type contentBlock struct {
	Type, Text, Name string
	Input, Arguments toolInput
}

// contentText renders a message's content, which is a string or a list of blocks.
func contentText(content json.RawMessage) (text string) {
	if json.Unmarshal(content, &text) == nil {
		return text
	}
	var blocks []contentBlock
	_ = json.Unmarshal(content, &blocks) // what does not fit stays empty
	var parts []string
	for _, block := range blocks {
		switch block.Type {
		case "text":
			parts = append(parts, strings.TrimPrefix(block.Text, zeroWidthSpace))
		case "tool_use":
			parts = append(parts, toolMark+block.Input.describe(block.Name))
		case "toolCall":
			parts = append(parts, toolMark+block.Arguments.describe(block.Name))
		}
	}
	return strings.Join(parts, "\n")
}
