package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"maps"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"
)

// Throttle shuts out a client that has guessed wrong too often. It goes by the connection's address, never by a header.
type Throttle struct {
	window time.Duration

	mu      sync.Mutex
	clients map[netip.Prefix]strikes
}

type strikes struct {
	count int
	until time.Time
}

const maxStrikes = 5

// NewThrottle returns a throttle that forgets a client's guesses after window.
func NewThrottle(window time.Duration) *Throttle {
	return &Throttle{window: window, clients: map[netip.Prefix]strikes{}}
}

// clientOf takes as one client all the addresses that one machine is free to choose among.
func clientOf(r *http.Request) netip.Prefix {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := remote.Addr().Unmap()
	if address.IsLoopback() {
		return netip.Prefix{}
	}
	client, _ := address.Prefix(min(address.BitLen(), 64))
	return client
}

// sameSecret takes a time that tells nothing of the secret, not even its length.
func sameSecret(given, secret string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

// Try counts a guess at a secret, and returns nil if it was right and the client is not shut out.
func (t *Throttle) Try(w http.ResponseWriter, r *http.Request, given, secret, complaint string) error {
	right := sameSecret(given, secret)
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.clients, func(_ netip.Prefix, s strikes) bool { return time.Now().After(s.until) })
	client := clientOf(r)
	s := t.clients[client]
	switch {
	case s.count >= maxStrikes:
		seconds := int(time.Until(s.until).Seconds()) + 1
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
		return Refuse(http.StatusTooManyRequests, "Too many failed attempts; try again in %d seconds", seconds)
	case right: // it clears nothing, or behind a proxy each of the user's logins would give a guesser more tries
		return nil
	case s.count == 0:
		s.until = time.Now().Add(t.window)
	}
	s.count++
	t.clients[client] = s
	return Refuse(http.StatusUnauthorized, "%s", complaint)
}
