package web

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"fl/lib/diag"
	"fl/lib/fsutil"
	"fl/lib/state"
	"fl/lib/web/api"
)

const (
	keyHeader = "Idempotency-Key"
	replyTime = 24 * time.Hour
)

// replies keeps the reply to each request that has a key, for a client whose connection broke. A key gets a reply on
// disk before its request begins, so the request is carried out at most once, even across a restart.
type replies struct {
	ctx context.Context // ends at shutdown
	dir string

	mu      sync.Mutex
	running map[string]chan struct{} // by key; closed once the reply is on disk
}

func newReplies(ctx context.Context, store state.Store) *replies {
	dir := filepath.Join(store.Dir, "serve", "replies")
	removeOlder(dir, replyTime)
	return &replies{ctx: ctx, dir: dir, running: map[string]chan struct{}{}}
}

// reply is an answer, as it is kept.
type reply struct {
	Route  string `json:"route"` // the request's method and path, or "" if it never came
	Status int    `json:"status"`
	Type   string `json:"type"`
	Body   []byte `json:"body"`
}

func (kept *reply) send(w http.ResponseWriter) error {
	w.Header().Set("Content-Type", kept.Type)
	w.WriteHeader(kept.Status)
	_, _ = w.Write(kept.Body) // the client can ask again
	return nil
}

// recorder takes a handler's reply in place of the client.
type recorder struct {
	http.ResponseWriter
	reply reply
}

func (r *recorder) WriteHeader(status int) { r.reply.Status = status }

func (r *recorder) Write(body []byte) (int, error) {
	r.reply.Body = append(r.reply.Body, body...)
	return len(body), nil
}

// Unwrap lets the handler set the connection's deadlines.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func refusal(route string, status int, message string) *reply {
	body, _ := json.Marshal(api.Failure{Message: message}) // text always encodes
	return &reply{Route: route, Status: status, Type: api.JSONType, Body: body}
}

func routeOf(r *http.Request) string { return r.Method + " " + r.URL.Path }

// once carries out a request that has a key only the first time, and gives a repeat the same reply.
func (p *replies) once(next api.Handler) api.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		key := r.Header.Get(keyHeader)
		if key == "" || r.Method == http.MethodGet || r.Method == http.MethodHead {
			return next(w, r)
		}
		first, err := p.begin(key, routeOf(r))
		if err != nil {
			return err
		}
		if first {
			return p.carryOut(key, next, w, r).send(w)
		}
		return p.repeat(key, w, r)
	}
}

// begin reports whether a key is new, and if so marks its request as running.
func (p *replies) begin(key, route string) (first bool, err error) {
	const cutShort = "The server stopped before it could answer, so this may have been done. Look before you try again."
	p.mu.Lock()
	defer p.mu.Unlock()
	first, err = p.saveIfNew(key, refusal(route, http.StatusInternalServerError, cutShort))
	if first {
		p.running[key] = make(chan struct{})
	}
	return first, err
}

// carryOut runs a request to its end, whether or not the client stays, and keeps the reply.
func (p *replies) carryOut(key string, next api.Handler, w http.ResponseWriter, r *http.Request) *reply {
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		close(p.running[key])
		delete(p.running, key)
	}()
	recorded := &recorder{ResponseWriter: w, reply: reply{Route: routeOf(r), Status: http.StatusOK}}
	next.ServeHTTP(recorded, r.WithContext(p.ctx))
	recorded.reply.Type = w.Header().Get("Content-Type")
	if err := p.save(key, &recorded.reply); err != nil {
		diag.Tracef("%s: %v", routeOf(r), err) // the client still gets the reply, unless its connection has broken too
	}
	removeOlder(p.dir, replyTime)
	return &recorded.reply
}

// repeat answers a request whose key is known, once the first with that key has ended.
func (p *replies) repeat(key string, w http.ResponseWriter, r *http.Request) error {
	p.mu.Lock()
	ended, running := p.running[key]
	p.mu.Unlock()
	if running {
		select {
		case <-ended:
		case <-r.Context().Done():
			return r.Context().Err()
		}
	}
	kept, err := p.load(key)
	if err != nil {
		return err
	}
	if kept.Route != "" && kept.Route != routeOf(r) {
		return api.Refuse(http.StatusUnprocessableEntity, "That %s was used for %s", keyHeader, kept.Route)
	}
	return kept.send(w)
}

// outcome tells a client what became of a request. One that has not come yet is refused from now on, so the answer stays true.
func (p *replies) outcome(w http.ResponseWriter, r *http.Request) error {
	var body struct{ Key string }
	if err := api.Decode(w, r, &body); err != nil {
		return err
	}
	if err := api.Require("key", body.Key); err != nil {
		return err
	}
	p.mu.Lock()
	_, running := p.running[body.Key]
	_, err := p.saveIfNew(body.Key, refusal("", http.StatusGone, "The request did not reach the server, so nothing was done."))
	p.mu.Unlock()
	if err != nil {
		return err
	}
	if running {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	kept, err := p.load(body.Key)
	if err != nil {
		return err
	}
	return kept.send(w)
}

func (p *replies) file(key string) string {
	return filepath.Join(p.dir, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

// saveIfNew gives a key its first reply, and reports whether it did. The caller holds mu.
func (p *replies) saveIfNew(key string, kept *reply) (bool, error) {
	if _, err := p.load(key); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err := p.save(key, kept); err != nil {
		return false, err
	}
	return true, nil
}

func (p *replies) save(key string, kept *reply) error {
	data, err := json.Marshal(kept)
	if err != nil {
		return fmt.Errorf("encode a reply: %w", err)
	}
	if err := fsutil.Replace(p.file(key), data); err != nil {
		return fmt.Errorf("keep a reply: %w", err)
	}
	return nil
}

func (p *replies) load(key string) (*reply, error) {
	data, err := os.ReadFile(p.file(key))
	if err != nil {
		return nil, fmt.Errorf("read a kept reply: %w", err)
	}
	var kept reply
	if err := json.Unmarshal(data, &kept); err != nil {
		return nil, fmt.Errorf("decode a kept reply: %w", err)
	}
	return &kept, nil
}
