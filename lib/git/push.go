package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// pushTime bounds a remote, or a helper for its credentials, that does not answer.
const pushTime = 10 * time.Minute

// ErrRejected marks a push to which the remote has said no, as opposed to one that got no answer.
var ErrRejected = errors.New("rejected")

// PushUpstream fast-forwards an upstream to a commit, with nobody there to answer a question. It never forces, and sends
// no tag and no submodule. A commit that needs an unpublished one of a submodule is not pushed.
func (g Git) PushUpstream(ctx context.Context, u *Upstream, commit string, skipHook bool) error {
	limited, cancel := context.WithTimeout(ctx, pushTime)
	defer cancel()
	args := []string{"push", "--porcelain", "--no-follow-tags", "--recurse-submodules=check"}
	if skipHook {
		args = append(args, "--no-verify")
	}
	args = append(args, "--", u.Remote, commit+":"+Heads+u.Branch)
	lines, err := g.Unattended().Config("advice.pushUpdateRejected=false").Lines(limited, args...)
	if err == nil {
		// Git moves the ref itself, unless the clone fetches only other branches.
		_ = g.Hookless().Run(context.WithoutCancel(ctx), "update-ref", "-m", "fl: push", u.Ref, commit, u.Tip)
		return nil
	}
	if ctx.Err() == nil && limited.Err() != nil {
		return fmt.Errorf("%s did not answer within %v", u.Remote, pushTime)
	}
	for _, line := range lines {
		if _, reason, found := strings.Cut(line, "rejected] "); found && strings.HasPrefix(line, "!") {
			return fmt.Errorf("%w %s%s", ErrRejected, reason, remoteMessages(err))
		}
	}
	return err
}

// remoteMessages returns what a remote said as a command failed, each line after a newline.
func remoteMessages(err error) string {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return ""
	}
	var said strings.Builder
	for line := range strings.Lines(failure.Stderr) {
		if strings.HasPrefix(line, "remote: ") {
			said.WriteString("\n" + strings.TrimSpace(line))
		}
	}
	return said.String()
}
