package main

import (
	"testing"
	"time"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2027, 1, 4, 9, 30, 0, 0, time.FixedZone("", 3600))
	for value, want := range map[string]string{
		"8h": "2027-01-04 01:30:00", "1d12h": "2027-01-02 21:30:00", "0.5d": "2027-01-03 21:30:00", "1w": "2026-12-28 09:30:00",
		"9:00": "2027-01-04 09:00:00", "18:00": "2027-01-03 18:00:00", "yesterday": "2027-01-03 00:00:00",
		"2027-01-02": "2027-01-02 00:00:00", "2027-01-02 18:00": "2027-01-02 18:00:00", "2027-01-02T18:00:00Z": "2027-01-02 19:00:00",
		"": "", "8": "", "-1h": "", "d": "", "25:00": "", "999999999d": "",
	} {
		var got string
		if since, err := parseSince(value, now); err == nil {
			got = since.In(now.Location()).Format(time.DateTime)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", value, got, want)
		}
	}
}
