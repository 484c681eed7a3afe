package forecast

import (
	"bytes"
	"encoding/json"
	"strings"
	"sync"

	"fl/lib/fsutil"
	"fl/lib/snapshot"
)

// outcome is the result of a diff or of a merge in memory. Each kind of question sets the fields that it has.
type outcome struct {
	Commit    string                    `json:",omitempty"` // the target with the task landed
	Snapshot  string                    `json:",omitempty"` // the task's work alone
	Conflicts []string                  `json:",omitempty"`
	Footprint snapshot.Footprint        `json:",omitempty"`
	Results   map[snapshot.Touch]string `json:",omitempty"` // Change.Result, for each file that is added or edited
}

// unsavedPrefix starts the keys of outcomes that hold for one run only, since their worktree may change unnoticed.
const unsavedPrefix = "?"

// outcomeCache works out each outcome at most once. A key names all that its outcome depends on.
type outcomeCache struct {
	saved map[string]outcome // by an earlier run

	mu   sync.Mutex
	used map[string]func() (outcome, error)
}

// newOutcomeCache returns a cache that starts from the content of a cache file, which may be nil.
func newOutcomeCache(content []byte) *outcomeCache {
	c := &outcomeCache{used: map[string]func() (outcome, error){}}
	if json.Unmarshal(content, &c.saved) != nil {
		c.saved = nil
	}
	return c
}

// get returns the outcome for a key, and calls compute if that is not known. Callers with the same key wait for the first.
func (c *outcomeCache) get(key string, compute func() (outcome, error)) (outcome, error) {
	c.mu.Lock()
	once := c.used[key]
	if once == nil {
		once = sync.OnceValues(func() (outcome, error) {
			if known, ok := c.saved[key]; ok {
				return known, nil
			}
			return compute()
		})
		c.used[key] = once
	}
	c.mu.Unlock()
	return once()
}

// wasSaved reports whether an earlier run has left the outcome for a key.
func (c *outcomeCache) wasSaved(key string) bool {
	_, saved := c.saved[key]
	return saved
}

// put gives the cache an outcome that has been worked out by other means.
func (c *outcomeCache) put(key string, known outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used[key] = func() (outcome, error) { return known, nil } //nolint:unparam // the map's type has the error
}

// save writes the outcomes that this run has used, and no others, unless the file's old content is just that.
func (c *outcomeCache) save(file string, old []byte) error {
	outcomes := map[string]outcome{}
	for key, once := range c.used {
		if strings.HasPrefix(key, unsavedPrefix) {
			continue
		}
		known, err := once()
		if err != nil {
			return err
		}
		outcomes[key] = known
	}
	content, err := json.Marshal(outcomes)
	if err != nil {
		return err
	}
	if bytes.Equal(content, old) {
		return nil
	}
	return fsutil.Replace(file, content)
}
