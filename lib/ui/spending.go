package ui

import (
	"fmt"
	"strconv"

	"fl/lib/fleet"
)

// Spending returns a row for each task and, for a terminal, their total and the limit windows.
func (s Style) Spending(spending fleet.Spending) []string {
	var rows [][]string
	for _, t := range spending.Tasks {
		row := append([]string{Text(t.Ref), Text(t.Agent)}, s.usageCells(t.Usage)...)
		if t.Removed && s.Terminal {
			row = append(row, s.Dim("removed"))
		}
		rows = append(rows, row)
	}
	if !s.Terminal {
		return s.Table(nil, rows)
	}
	if len(rows) > 1 {
		rows = append(rows, append([]string{s.Bold("total"), ""}, s.usageCells(totalOf(spending.Tasks))...))
	}
	lines := s.Table([]string{"TASK", "AGENT", " INPUT", "OUTPUT", "CACHED", "    COST"}, rows)
	if len(lines) > 0 && len(spending.Limits) > 0 {
		lines = append(lines, "")
	}
	var limits [][]string
	for _, limit := range spending.Limits {
		used := fmt.Sprintf("%3.0f%% used", limit.UsedPercent)
		resets := "resets " + limit.ResetsAt.Local().Format("Mon 15:04")
		limits = append(limits, []string{Text(limit.Agent), Text(limit.Window) + " limit", used, s.Dim(resets)})
	}
	return append(lines, s.Table(nil, limits)...)
}

func totalOf(tasks []fleet.TaskUsage) (total fleet.Usage) {
	var cost float64
	for _, t := range tasks {
		total.Input += t.Input
		total.Output += t.Output
		total.Cached += t.Cached
		if t.CostUSD != nil {
			cost += *t.CostUSD
			total.CostUSD = &cost
		}
	}
	return total
}

func (s Style) usageCells(usage fleet.Usage) (cells []string) {
	for _, count := range []int64{usage.Input, usage.Output, usage.Cached} {
		if s.Terminal {
			cells = append(cells, fmt.Sprintf("%6s", shortCount(count)))
		} else {
			cells = append(cells, strconv.FormatInt(count, 10))
		}
	}
	switch {
	case usage.CostUSD == nil:
		return append(cells, "")
	case s.Terminal:
		return append(cells, fmt.Sprintf("%8s", fmt.Sprintf("$%.2f", *usage.CostUSD)))
	}
	return append(cells, strconv.FormatFloat(*usage.CostUSD, 'f', -1, 64))
}

// shortCount returns a count in at most six characters, as in 950, 12.3k or 4.0M.
func shortCount(count int64) string {
	value, unit := float64(count), ""
	for _, next := range []string{"k", "M", "B", "T"} {
		if value < 999.95 {
			break
		}
		value, unit = value/1000, next
	}
	if unit == "" {
		return strconv.FormatInt(count, 10)
	}
	return fmt.Sprintf("%.1f%s", value, unit)
}
