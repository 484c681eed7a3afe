package web

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"fl/lib/fault"
	"fl/lib/proc"
	"fl/lib/task"
	"fl/lib/text"
)

// openTunnel runs ngrok until end is called, and returns once it has a public URL.
func openTunnel(ctx context.Context, o Options, address string, note func(string, ...any)) (url string, end func(), err error) {
	const patience = 30 * time.Second
	running, stop := context.WithCancel(ctx)
	// Its inspector would keep each request, the password among them, for any local user to read.
	cmd := exec.CommandContext(running, "ngrok", "http", address, "--url", "https://"+o.NgrokDomain, "--inspect=false", "--log", "stdout", "--log-format", "json")
	cmd.Env, cmd.SysProcAttr = append(task.Environment(), "NGROK_AUTHTOKEN="+o.NgrokKey), proc.TiedToParent()
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 3*time.Second
	output, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stop()
		return "", nil, fault.New(fault.Failed, "cannot start the tunnel: %w", err).Hint("install ngrok, or leave out ngrok-api-key")
	}
	context.AfterFunc(running, func() { time.AfterFunc(cmd.WaitDelay, func() { _ = output.Close() }) })
	urls, ended := make(chan string, 1), make(chan struct{})
	var complaint string
	go func() {
		defer close(ended)
		opened := false
		for lines := bufio.NewScanner(output); lines.Scan(); {
			var entry struct{ Msg, URL, Err string }
			switch {
			case json.Unmarshal(lines.Bytes(), &entry) != nil:
				complaint = cmp.Or(complaint, lines.Text())
			case entry.Msg == "started tunnel" && !opened:
				opened = true
				urls <- entry.URL
			case entry.Err != "" && entry.Err != "<nil>":
				complaint = entry.Err
			}
		}
		_ = cmd.Wait()
		complaint = text.Headline(strings.ReplaceAll(cmp.Or(complaint, "it gave no reason"), o.NgrokKey, "(the token)"), text.MaxMessage)
		if opened && running.Err() == nil {
			note("the tunnel has closed: %s", complaint)
		}
	}()
	end = func() {
		stop()
		<-ended
	}
	select {
	case url = <-urls:
		return url, end, nil
	case <-ended:
	case <-time.After(patience):
	}
	end()
	return "", nil, cmp.Or(ctx.Err(), error(fault.New(fault.Failed, "ngrok opened no tunnel: %s", complaint).Hint("check ngrok-api-key and ngrok-domain")))
}
