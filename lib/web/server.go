// Package web is fl serve: the HTTP API and the page. It only views the fleet, so its restart disturbs no agent.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/web/agentrix"
)

// Options are the server's settings, checked.
type Options struct {
	Host, Workdir, UI     string
	Port                  int
	Password, APIKey      string
	ShowPassword          bool
	SecureCookies         string
	AllowHosts            []string
	NgrokKey, NgrokDomain string
}

// OptionsOf reads the settings, as seen from where fl runs.
func OptionsOf(ctx context.Context, f *fleet.Fleet) (o Options, err error) {
	place, _ := f.Place() // it need not run in a repository
	c, err := f.Config(ctx, place.Repo)
	if err != nil {
		return o, err
	}
	o = Options{
		Host: strings.Trim(c.Get(config.Host), "[] "), UI: c.Get(config.UI), Password: c.Get(config.Password), APIKey: c.Get(config.APIKey),
		SecureCookies: strings.ToLower(c.Get(config.SecureCookies)), AllowHosts: c.List(config.AllowHosts),
		NgrokKey: c.Get(config.NgrokKey), NgrokDomain: hostOf(c.Get(config.NgrokDomain)), Workdir: f.Dir,
	}
	bad := func(s config.Setting) *fault.Error {
		return fault.New(fault.Usage, "setting %s is %q", s.Name, c.Get(s))
	}
	if o.Port, err = strconv.Atoi(strings.TrimSpace(c.Get(config.Port))); err != nil || o.Port < 0 || o.Port > 65535 {
		return o, bad(config.Port).Hint("give a number up to 65535, or 0 for any free port")
	}
	if o.SecureCookies != "auto" {
		on, err := c.On(config.SecureCookies)
		if o.SecureCookies = strconv.FormatBool(on); err != nil {
			return o, bad(config.SecureCookies).Hint("set it to auto, on or off")
		}
	}
	if o.Host == "" {
		return o, bad(config.Host).Hint("give 127.0.0.1 for this machine alone, or 0.0.0.0 for every interface")
	}
	if (o.NgrokKey == "") != (o.NgrokDomain == "") {
		f.Note("there is no tunnel, since that needs both ngrok-api-key and ngrok-domain")
	}
	if place.Repo != nil {
		o.Workdir = filepath.Dir(place.Repo.Root) // clones do not belong inside a checkout
	}
	if o.Workdir, err = folder(config.Workdir, cmp.Or(c.Get(config.Workdir), o.Workdir)); err == nil && o.UI != "" {
		o.UI, err = folder(config.UI, strings.TrimSuffix(o.UI, indexFile))
	}
	if err == nil {
		o.ShowPassword, err = c.On(config.ShowPassword)
	}
	return o, err
}

// folder returns the real path of the one that a setting names.
func folder(s config.Setting, path string) (string, error) {
	path, err := filepath.Abs(fsutil.FromHome(path))
	if info, _ := os.Stat(path); err != nil || info == nil || !info.IsDir() {
		return "", fault.New(fault.Usage, "setting %s names %s, which is not a folder", s.Name, path).Hint("make it, or name another")
	}
	return filepath.EvalSymlinks(path)
}

// server is a running fl serve.
type server struct {
	Options
	fleet    *fleet.Fleet // as seen from no repository
	hosts    []string
	logins   *logins
	replies  *replies
	agentrix *agentrix.Service
	events   *hub
	listings listings
}

// Serve runs the server until ctx ends. It tells announce of each line that the user needs: first of all, its URL.
func Serve(ctx context.Context, f *fleet.Fleet, o Options, announce func(line string)) error {
	for _, s := range config.Serving { // no program that it starts has a use for them
		_ = os.Unsetenv(s.EnvName())
		delete(f.Overrides, s.Name)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(o.Host, strconv.Itoa(o.Port)))
	if errors.Is(err, syscall.EADDRINUSE) {
		return fault.New(fault.Failed, "port %d is in use", o.Port).Hint("choose another with --port, or any free one with --port 0")
	} else if err != nil {
		return fault.New(fault.Failed, "%w", err).Hint("--host takes an address of this machine")
	}
	defer listener.Close()
	bound := listener.Addr().(*net.TCPAddr)
	reachable := net.JoinHostPort(o.Host, strconv.Itoa(bound.Port))
	if bound.IP.IsUnspecified() {
		reachable = fmt.Sprint("127.0.0.1:", bound.Port)
	}
	lines := []string{"http://" + reachable}
	if o.Password == "" {
		o.Password, o.ShowPassword = rand.Text(), true
	}
	if o.ShowPassword {
		lines = append(lines, "Password: "+o.Password)
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := newServer(ctx, f, o, bound)
	defer s.agentrix.Wait()
	web := &http.Server{
		Handler: s.guard(s.routes()), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10, ErrorLog: log.New(os.Stderr, "fl: ", 0),
	}
	defer func() {
		stop()
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = web.Shutdown(brief), web.Close()
	}()
	ended := make(chan error, 1)
	go func() { ended <- web.Serve(listener) }()
	for _, line := range lines {
		announce(line)
	}
	if !bound.IP.IsLoopback() {
		f.Note("this hands out shells over plain HTTP on %s; beyond a network that you trust, put HTTPS in front", o.Host)
	}
	if err := s.checkPage(); err != nil {
		f.Note("%v; %s", err, fault.HintOf(err))
	}
	if o.NgrokKey != "" && o.NgrokDomain != "" {
		url, end, err := openTunnel(ctx, o, reachable, f.Note)
		if err != nil {
			return err
		}
		defer end()
		announce("Public URL: " + url)
	}
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	return err
}

func newServer(ctx context.Context, f *fleet.Fleet, o Options, bound *net.TCPAddr) *server {
	workspace := agentrix.NewWorkspace(ctx, f, o.Workdir)
	s := &server{Options: o, fleet: workspace.Fleet, hosts: allowedHosts(o, bound), logins: newLogins(f.Store, bound.Port, o.Password)}
	s.replies = newReplies(ctx, f.Store)
	s.events = newHub(s.watch)
	s.agentrix = agentrix.New(ctx, workspace, o.APIKey, s.events)
	return s
}

// TaskAt finds a task as the server would, by agentrix's names.
func TaskAt(ctx context.Context, f *fleet.Fleet, org, repo, branch string) (*fleet.Task, error) {
	o, err := OptionsOf(ctx, f)
	if err != nil {
		return nil, err
	}
	t, err := agentrix.NewWorkspace(ctx, f, o.Workdir).TaskAt(ctx, agentrix.Address{Org: org, Repo: repo, Branch: branch})
	if err != nil {
		return nil, fault.New(fault.Failed, "%w", err).Hint("the work folder is %s; name another with --workdir", o.Workdir)
	}
	return t, nil
}
