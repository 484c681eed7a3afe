package ui

import (
	"github.com/fatih/color"

	"fl/lib/fleet"
)

// Upstream returns the line that says how a target differs from its upstream, or "" if it does not.
func (s Style) Upstream(u *fleet.Upstream) string {
	switch {
	case u.Remark() == "":
		return ""
	case u.Behind > 0:
		return s.Paint(Text(u.Remark()), color.FgYellow)
	}
	return s.Dim(Text(u.Remark()))
}
