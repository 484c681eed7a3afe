package config

import (
	"testing"
	"time"
)

func TestADurationNeedsItsUnit(t *testing.T) {
	const refused = -1
	for value, want := range map[string]time.Duration{
		"": 0, "off": 0, "0": 0, "30m": 30 * time.Minute, "1h30m": 90 * time.Minute,
		"30": refused, "1": refused, "true": refused, "-5m": refused, "10ms": refused, "soon": refused,
	} {
		got, err := Config{Overrides: map[string]string{IdleStop.Name: value}}.Duration(IdleStop)
		if err != nil {
			got = refused
		}
		if got != want {
			t.Errorf("%q: got %v (%v), want %v", value, got, err, want)
		}
	}
}
