package web

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"fl/lib/fault"
	"fl/lib/web/api"
)

//go:embed all:page/dist
var built embed.FS

const indexFile = "index.html"

// readPage returns one of the page's files.
func (s *server) readPage(name string) ([]byte, error) {
	if strings.Contains("/"+name, "/.") {
		return nil, fs.ErrNotExist
	} else if s.UI == "" {
		return built.ReadFile("page/dist/" + name)
	}
	root, err := os.OpenRoot(s.UI)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.ReadFile(name)
}

func (s *server) checkPage() error {
	switch _, err := s.readPage(indexFile); {
	case err == nil:
		return nil
	case s.UI != "":
		return fault.New(fault.Failed, "%s has no %s", s.UI, indexFile).Hint("build the page there: make page")
	}
	return fault.New(fault.Failed, "this fl was built without its page, so only the API works").Hint("install Node.js, then in fl's source run: make install")
}

// page serves the files, which hold no data and so need no login. A path that names none gets the index.
func (s *server) page() api.Handler {
	var packed sync.Map // by tag
	return func(w http.ResponseWriter, r *http.Request) error {
		name := strings.TrimPrefix(r.URL.Path, "/")
		content, err := s.readPage(name)
		if err != nil {
			name = indexFile
			content, err = s.readPage(name)
		}
		if missing := s.checkPage(); err != nil && missing != nil {
			http.Error(w, fmt.Sprintf("%v; %s", missing, fault.HintOf(missing)), http.StatusServiceUnavailable)
			return nil
		}
		tag := fmt.Sprintf(`W/"%.12x"`, sha256.Sum256(content))
		w.Header().Set("ETag", tag)
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("Vary", "Accept-Encoding")
		if kind := mime.TypeByExtension(path.Ext(name)); kind != "" && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			pack, _ := packed.LoadOrStore(tag, sync.OnceValue(func() []byte { return compress(content) }))
			w.Header().Set("Content-Type", kind)
			w.Header().Set("Content-Encoding", "gzip")
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(pack.(func() []byte)()))
			return nil
		}
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
		return nil
	}
}

func compress(content []byte) []byte {
	var out bytes.Buffer
	packer := gzip.NewWriter(&out)
	_, _ = packer.Write(content) // a buffer takes everything
	_ = packer.Close()
	return out.Bytes()
}
