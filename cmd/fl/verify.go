package main

import (
	"context"
	"encoding/json"

	"fl/lib/run"
	"fl/lib/verify"
)

func (a *app) verify() *command {
	return newInternal(run.VerifyCommand, inBackground, operands{}).runs(func(ctx context.Context, _ []string) error {
		var change run.Change
		if err := json.NewDecoder(a.stdin).Decode(&change); err != nil {
			return err
		}
		return verify.Turn(ctx, a.Fleet, change)
	})
}

func (a *app) guardVerifier() *command {
	c := newInternal(verify.GuardCommand, inBackground, operands{})
	id := c.FlagSet.String("task", "", "")
	pid := c.FlagSet.Int("verifier", 0, "")
	return c.runs(func(ctx context.Context, _ []string) error { return verify.Guard(ctx, a.Fleet, a.stdin, *id, *pid) })
}
