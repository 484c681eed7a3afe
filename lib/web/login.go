package web

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"fl/lib/fsutil"
	"fl/lib/state"
)

const (
	cookieName = "terminal_worktree_session"
	loginTime  = 8 * time.Hour
)

// logins are empty files, named by a hash of the cookie and the password. So one outlasts a restart but not a new
// password, and the folder gives neither away.
type logins struct {
	dir, password string
	failures      *throttle

	mu   sync.Mutex
	busy map[*http.Request]underWay
}

// underWay is a request that a logout must end, such as a socket.
type underWay struct {
	file string
	end  func()
}

func newLogins(store state.Store, password string) *logins {
	l := &logins{dir: filepath.Join(store.Dir, "serve", "logins"), password: password, failures: newThrottle(5 * time.Minute), busy: map[*http.Request]underWay{}}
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

// sameSecret takes a time that tells nothing of the secret, not even its length.
func sameSecret(given, secret string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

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
	if err := decode(w, r, &body); err != nil {
		return err
	} else if body.Password == "" {
		return refuse(http.StatusBadRequest, "Password is required")
	}
	if err := s.logins.failures.try(w, r, sameSecret(body.Password, s.Password), "Invalid password"); err != nil {
		return err
	}
	token := rand.Text()
	if err := fsutil.Replace(s.logins.file(token), nil); err != nil {
		return err
	}
	s.setCookie(w, r, token, int(loginTime.Seconds()))
	return ok(w, object{"authenticated": true})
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
	return ok(w, object{"authenticated": false})
}

func (s *server) loginStatus(w http.ResponseWriter, r *http.Request) error {
	return ok(w, object{"authenticated": s.logins.of(r) != ""})
}

// withLogin admits a request that has one, and ends it when the login ends.
func (s *server) withLogin(next handler) handler {
	l := s.logins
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
			return refuse(http.StatusUnauthorized, "Authentication required")
		}
		return next(w, r.WithContext(ctx))
	}
}

func keyOf(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	return strings.TrimSpace(cmp.Or(r.Header.Get("X-API-Key"), token))
}

func (s *server) withKey(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if s.APIKey == "" {
			return refuse(http.StatusServiceUnavailable, "The automation API is off; set api-key to turn it on")
		}
		if err := s.badKeys.try(w, r, sameSecret(keyOf(r), s.APIKey), "Invalid API key"); err != nil {
			return err
		}
		return next(w, r)
	}
}

func (s *server) withKeyOrLogin(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if keyOf(r) != "" && s.APIKey != "" && s.logins.of(r) == "" {
			return s.withKey(next)(w, r)
		}
		return s.withLogin(next)(w, r)
	}
}
