package agentrix

import (
	"cmp"
	"net/http"
	"strings"

	"fl/lib/web/api"
)

func keyOf(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	return strings.TrimSpace(cmp.Or(r.Header.Get("X-API-Key"), token))
}

// withKey admits a request that has the automation key.
func (s *Service) withKey(next api.Handler) api.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if s.key == "" {
			return api.Refuse(http.StatusServiceUnavailable, "The automation API is off; set api-key to turn it on")
		}
		if err := s.badKeys.Try(w, r, keyOf(r), s.key, "Invalid API key"); err != nil {
			return err
		}
		return next(w, r)
	}
}

// withKeyOr admits a request that has either the key or a login.
func (s *Service) withKeyOr(logins Logins) func(api.Handler) api.Handler {
	return func(next api.Handler) api.Handler {
		return func(w http.ResponseWriter, r *http.Request) error {
			if keyOf(r) != "" && s.key != "" && !logins.LoggedIn(r) {
				return s.withKey(next)(w, r)
			}
			return logins.Admit(next)(w, r)
		}
	}
}
