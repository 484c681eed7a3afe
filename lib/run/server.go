package run

import (
	"context"
	"time"

	"al.essio.dev/pkg/shellescape"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/proc"
	"fl/lib/task"
	"fl/lib/text"
)

// An agent that was started by hand may run in a server that the user's other conversations share.
// fl never ends that server, and asks it through the agent's own commands.

// takeFromServer has the server let go of a conversation that the user has quit, so that it can be opened again.
func takeFromServer(ctx context.Context, t *fleet.Task, kind agent.Kind) error {
	if t.Status.Client.PID == 0 || t.Status.Conversation.ID == "" {
		return nil
	}
	for _, argv := range kind.ReleaseCommands(t.Status.Conversation.ID) {
		if err := askServer(context.WithoutCancel(ctx), t, kind, argv); err != nil { // the commands belong together
			return err
		}
	}
	return nil
}

// stopInServer has the server end a task's conversation, and reports whether that ran there.
func stopInServer(ctx context.Context, t *fleet.Task) (stopped bool, err error) {
	if !runsByHand(t) {
		return false, nil
	}
	kind := agent.Of(&t.Task)
	argv := kind.StopCommand(t.Status.Conversation.ID)
	if argv == nil {
		return false, nil
	}
	if err := askServer(ctx, t, kind, argv); err != nil {
		return false, err
	}
	return true, nil
}

func askServer(ctx context.Context, t *fleet.Task, kind agent.Kind, argv []string) error {
	const limit = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	environment := append(kind.InItsHome(task.Environment()), kind.Environment()...)
	output, err := proc.Group(ctx, "/", environment, argv...).CombinedOutput()
	if err == nil {
		return nil
	}
	said := text.Headline(string(output), text.MaxMessage)
	return fault.New(fault.Failed, "%s is in the shared server of %s, which does not let it go: %w: %s", t.Ref, kind.Name, err, said).
		HintAsIs(shellescape.QuoteCommand(argv))
}
