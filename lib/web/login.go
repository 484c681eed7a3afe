package web

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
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

const (
	cookieName = "terminal_worktree_session"
	loginTime  = 8 * time.Hour
)

// logins are empty files, named by a hash of the cookie and the password. So one outlasts a restart but not a new
// password, and the folder gives neither away.
type logins struct {
	dir, password string
	failures      *api.Throttle

	mu   sync.Mutex
	busy map[*http.Request]underWay
}

// underWay is a request that a logout must end, such as a socket.
type underWay struct {
	file string
	end  func()
}

func newLogins(store state.Store, password string) *logins {
	l := &logins{dir: filepath.Join(store.Dir, "serve", "logins"), password: password, failures: api.NewThrottle(5 * time.Minute), busy: map[*http.Request]underWay{}}
	names, _ := fsutil.List(l.dir)
	for _, name := range names {
		if file := filepath.Join(l.dir, name); time.Now().After(expiry(file)) {
			_ = os.Remove(file)
		}
	}
	return l
}

func (l *logins) file(token string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(l.password))
	return filepath.Join(l.dir, hex.EncodeToString(mac.Sum(nil)))
}

func expiry(file string) time.Time {
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime().Add(loginTime)
}

// of returns the file of a request's login, or "".
func (l *logins) of(r *http.Request) string {
	for _, cookie := range r.CookiesNamed(cookieName) {
		if file := l.file(cookie.Value); time.Now().Before(expiry(file)) {
			return file
		}
	}
	return ""
}

// LoggedIn reports whether a request has a login.
func (l *logins) LoggedIn(r *http.Request) bool { return l.of(r) != "" }

func (s *server) setCookie(w http.ResponseWriter, r *http.Request, token string, seconds int) {
	// A false claim of HTTPS harms only the client that makes it.
	https := strings.HasPrefix(r.Header.Get("X-Forwarded-Proto"), "https") || strings.HasPrefix(r.Header.Get("Origin"), "https:")
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: token, Path: "/", MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: s.SecureCookies == "true" || s.SecureCookies == "auto" && https,
	})
}

func (s *server) logIn(w http.ResponseWriter, r *http.Request) error {
	var body struct{ Password string }
	if err := api.Decode(w, r, &body); err != nil {
		return err
	} else if body.Password == "" {
		return api.Refuse(http.StatusBadRequest, "Password is required")
	}
	if err := s.logins.failures.Try(w, r, body.Password, s.Password, "Invalid password"); err != nil {
		return err
	}
	token := rand.Text()
	if err := fsutil.Replace(s.logins.file(token), nil); err != nil {
		return err
	}
	s.setCookie(w, r, token, int(loginTime.Seconds()))
	return api.OK(w, api.Object{"authenticated": true})
}

func (s *server) logOut(w http.ResponseWriter, r *http.Request) error {
	l := s.logins
	l.mu.Lock()
	defer l.mu.Unlock()
	if file := l.of(r); file != "" {
		if err := os.Remove(file); err != nil {
			return err
		}
		for _, request := range l.busy {
			if request.file == file {
				request.end()
			}
		}
	}
	s.setCookie(w, r, "", -1)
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
		l.busy[r] = underWay{file, end}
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
