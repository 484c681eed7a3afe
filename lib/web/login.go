package web

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"fl/lib/fsutil"
	"fl/lib/state"
	"fl/lib/web/api"
)

// A browser keeps one cookie of a name for all ports of a host. So each login has a cookie of its own, which neither
// another server nor another tab replaces, and a logout is shown every login that the browser holds.
const (
	ownCookiePrefix = "fl_login_"
	agentrixCookie  = "terminal_worktree_session" // the same token, for clients that look for it by name
	loginTime       = 8 * time.Hour
)

// logins are empty files, named by a hash of the cookie, the port and the password. So one outlasts a restart but not a
// new password, is unknown to other servers, and the folder gives no secret away.
type logins struct {
	dir, password string
	port          int
	failures      *api.Throttle

	mu   sync.Mutex
	busy map[*http.Request]underWay
}

// underWay is a request that a logout must end, such as a socket.
type underWay struct {
	file string
	end  func()
}

func newLogins(store state.Store, port int, password string) *logins {
	dir := filepath.Join(store.Dir, "serve", "logins")
	removeOlder(dir, loginTime)
	return &logins{
		dir:      dir,
		password: password,
		port:     port,
		failures: api.NewThrottle(5 * time.Minute),
		busy:     map[*http.Request]underWay{},
	}
}

// removeOlder removes the files of a folder that were last written more than age ago. What it misses goes the next time.
func removeOlder(dir string, age time.Duration) {
	names, _ := fsutil.List(dir)
	for _, name := range names {
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); err == nil && time.Since(info.ModTime()) > age {
			_ = os.Remove(file)
		}
	}
}

func (l *logins) file(token string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write(fmt.Appendf(nil, "%d %s", l.port, l.password))
	return filepath.Join(l.dir, hex.EncodeToString(mac.Sum(nil)))
}

func expiry(file string) time.Time {
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime().Add(loginTime)
}

// cookies returns those cookies of a request that hold a login to this server.
func (l *logins) cookies(r *http.Request) []*http.Cookie {
	var valid []*http.Cookie
	for _, cookie := range r.Cookies() {
		isLogin := cookie.Name == agentrixCookie || strings.HasPrefix(cookie.Name, ownCookiePrefix)
		if isLogin && time.Now().Before(expiry(l.file(cookie.Value))) {
			valid = append(valid, cookie)
		}
	}
	return valid
}

// of returns the file of a request's login, or "".
func (l *logins) of(r *http.Request) string {
	cookies := l.cookies(r)
	if len(cookies) == 0 {
		return ""
	}
	return l.file(cookies[0].Value)
}

// begin returns the token of a new login. A client that has a login keeps it, for the full time again.
func (l *logins) begin(r *http.Request) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	token := rand.Text()
	if cookies := l.cookies(r); len(cookies) > 0 {
		token = cookies[0].Value
	}
	if err := fsutil.Replace(l.file(token), nil); err != nil {
		return "", fmt.Errorf("record the login: %w", err)
	}
	return token, nil
}

// end ends a login, and every request that it has under way.
func (l *logins) end(token string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	file := l.file(token)
	if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("end the login: %w", err)
	}
	for _, request := range l.busy {
		if request.file == file {
			request.end()
		}
	}
	return nil
}

// LoggedIn reports whether a request has a login.
func (l *logins) LoggedIn(r *http.Request) bool { return l.of(r) != "" }

func (s *server) setCookie(w http.ResponseWriter, r *http.Request, name, token string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: token, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: s.wantsSecureCookie(r),
	})
}

func (s *server) wantsSecureCookie(r *http.Request) bool {
	if s.SecureCookies != "auto" {
		return s.SecureCookies == "true"
	}
	// A false claim of HTTPS harms only the client that makes it.
	return strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https") || strings.HasPrefix(r.Header.Get("Origin"), "https:")
}

func (s *server) logIn(w http.ResponseWriter, r *http.Request) error {
	var body struct{ Password string }
	if err := api.Decode(w, r, &body); err != nil {
		return err
	}
	if body.Password == "" {
		return api.Refuse(http.StatusBadRequest, "Password is required")
	}
	if err := s.logins.failures.Try(w, r, body.Password, s.Password, "Invalid password"); err != nil {
		return err
	}
	token, err := s.logins.begin(r)
	if err != nil {
		return err
	}
	ownCookie := fmt.Sprintf("%s%.4x", ownCookiePrefix, sha256.Sum256([]byte(token)))
	s.setCookie(w, r, agentrixCookie, token, int(loginTime.Seconds()))
	s.setCookie(w, r, ownCookie, token, int(loginTime.Seconds()))
	return api.OK(w, api.Object{"authenticated": true})
}

func (s *server) logOut(w http.ResponseWriter, r *http.Request) error {
	for _, cookie := range s.logins.cookies(r) {
		if err := s.logins.end(cookie.Value); err != nil {
			return err
		}
		s.setCookie(w, r, cookie.Name, "", -1)
	}
	return api.OK(w, api.Object{"authenticated": false})
}

func (s *server) loginStatus(w http.ResponseWriter, r *http.Request) error {
	return api.OK(w, api.Object{"authenticated": s.logins.LoggedIn(r)})
}

// Admit admits a request that has a login, and ends it when the login ends.
func (l *logins) Admit(next api.Handler) api.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		l.mu.Lock()
		file := l.of(r)
		ctx, end := context.WithDeadline(r.Context(), expiry(file))
		l.busy[r] = underWay{file: file, end: end}
		l.mu.Unlock()
		defer func() {
			end()
			l.mu.Lock()
			defer l.mu.Unlock()
			delete(l.busy, r)
		}()
		if file == "" {
			return api.Refuse(http.StatusUnauthorized, "Authentication required")
		}
		return next(w, r.WithContext(ctx))
	}
}
