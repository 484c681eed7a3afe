package main

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// sinceFlag adds --since. Without it the time stays zero.
func (c *command) sinceFlag(what string) *time.Time {
	var since time.Time
	c.FlagSet.Func("since", what+" since `WHEN`: an age such as 8h or 2d, or a time such as 18:00, 2027-01-02 or yesterday",
		func(value string) (err error) {
			since, err = parseSince(value, time.Now())
			return err
		})
	return &since
}

// parseSince reads an age or a time. One with no zone is local, and one with no date is the last such time.
func parseSince(value string, now time.Time) (time.Time, error) {
	value = strings.TrimSpace(value)
	if age, err := parseAge(value); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	year, month, day := now.Date()
	switch value {
	case "today":
		return time.Date(year, month, day, 0, 0, 0, 0, now.Location()), nil
	case "yesterday":
		return time.Date(year, month, day-1, 0, 0, 0, 0, now.Location()), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, value, now.Location()); err == nil {
			return at, nil
		}
	}
	for _, layout := range []string{"15:04", time.TimeOnly} {
		clock, err := time.Parse(layout, value)
		if err != nil {
			continue
		}
		at := time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
		if at.After(now) {
			at = at.AddDate(0, 0, -1)
		}
		return at, nil
	}
	return time.Time{}, errors.New("give an age such as 30m, 8h or 2d, or a time such as 18:00, 2027-01-02 or yesterday")
}

// parseAge is time.ParseDuration with days and weeks.
func parseAge(value string) (time.Duration, error) {
	inHours := regexp.MustCompile(`[0-9.]+[dw]`).ReplaceAllStringFunc(value, func(part string) string {
		count, err := strconv.ParseFloat(part[:len(part)-1], 64)
		if err != nil {
			return part
		}
		hours := count * 24
		if strings.HasSuffix(part, "w") {
			hours *= 7
		}
		return strconv.FormatFloat(hours, 'f', -1, 64) + "h"
	})
	return time.ParseDuration(inHours)
}
