package remote

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"fl/lib/fleet"
)

// Ask begins to run, on every host, a command that prints one line of JSON. It returns the function that waits for the
// answers, which are in the order of the hosts, and for the reasons of those that gave none.
func Ask[T any](
	ctx context.Context, f *fleet.Fleet, hosts []string, commandFor func(host string) []string,
) func() (answers []T, down map[string]string) {
	var asking sync.WaitGroup
	results := make([]T, len(hosts))
	failures := make([]error, len(hosts))
	for i, host := range hosts {
		asking.Go(func() { failures[i] = askOne(ctx, f, host, commandFor(host), &results[i]) })
	}
	return func() (answers []T, down map[string]string) {
		asking.Wait()
		down = map[string]string{}
		for i, host := range hosts {
			if failures[i] != nil {
				down[host] = failures[i].Error()
			} else {
				answers = append(answers, results[i])
			}
		}
		return answers, down
	}
}

// askOne takes an answer whatever the exit code, which may only say that nothing was found.
func askOne(ctx context.Context, f *fleet.Fleet, host string, args []string, answer any) error {
	out, err := Output(ctx, f, host, args...)
	out = strings.TrimSpace(out)
	last := out[strings.LastIndexByte(out, '\n')+1:] // a login shell may greet
	if json.Unmarshal([]byte(last), answer) == nil {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.New("it gave no answer")
}
