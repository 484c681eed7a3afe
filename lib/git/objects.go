package git

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// A diff needs a few small trees and a commit, and a git process for each would take a fifth of its time.
// So fl stores those itself, as the loose objects of gitformat-loose(5), unless a setting bears on how that is done.
// Like git, it does not wait for the disk. Whoever deletes the only other copy calls SyncPinned first.

// Object is the content of a tree or a commit.
type Object struct {
	ID      string
	kind    string
	content []byte
}

// newHash returns the hash function of a repository whose object names are hashSize bytes long.
func newHash(hashSize int) hash.Hash {
	if hashSize == sha1.Size {
		return sha1.New()
	}
	return sha256.New()
}

func newObject(kind string, content []byte, hashSize int) Object {
	hash := newHash(hashSize)
	o := Object{kind: kind, content: content}
	hash.Write(o.header())
	hash.Write(content)
	o.ID = hex.EncodeToString(hash.Sum(nil))
	return o
}

func (o Object) header() []byte { return fmt.Appendf(nil, "%s %d\x00", o.kind, len(o.content)) }

// InternalCommitOf is InternalCommit for a tree and parents that are given by their full ids, and are known to exist.
func (r *Repo) InternalCommitOf(ctx context.Context, message, tree string, parents ...string) (string, error) {
	content := []byte("tree " + tree + "\n")
	for _, parent := range distinctParents(parents) {
		content = append(content, "parent "+parent+"\n"...)
	}
	author := InternalAuthorAt(time.Now())
	content = fmt.Appendf(content, "author %s\ncommitter %s\n\n%s", author, author, message)
	commit := newObject("commit", content, len(tree)/2)
	return commit.ID, r.Store(ctx, commit)
}

// Store adds objects to the repository, in order.
func (r *Repo) Store(ctx context.Context, objects ...Object) error {
	settings, err := r.Config(ctx)
	if err != nil {
		return err
	}
	onlyGitCan := needSpecialObjectFiles(settings)
	for _, o := range objects {
		if onlyGitCan {
			err = r.Git().Feed(string(o.content)).Run(ctx, "hash-object", "-w", "-t", o.kind, "--stdin")
		} else {
			err = r.storeLoose(o)
		}
		if err != nil {
			return fmt.Errorf("store the %s %.12s: %w", o.kind, o.ID, err)
		}
	}
	return nil
}

// needSpecialObjectFiles reports whether settings ask for more than a plain file: other modes, a flush to disk, or another format.
func needSpecialObjectFiles(settings map[string]string) bool {
	for name := range settings {
		switch name {
		case "core.sharedrepository", "core.fsync", "core.fsyncobjectfiles":
			return true
		case "extensions.objectformat", "extensions.worktreeconfig", "extensions.refstorage", "extensions.relativeworktrees":
			continue
		}
		if strings.HasPrefix(name, "extensions.") {
			return true
		}
	}
	return false
}

func (r *Repo) looseFile(id string) string { return filepath.Join(r.Common, "objects", id[:2], id[2:]) }

// freshenLoose reports whether a loose object is there, and if so keeps git gc from it for another two weeks.
func freshenLoose(file string) bool {
	if info, err := os.Stat(file); err != nil || info.Size() == 0 { // a power cut may leave an object empty
		return false
	}
	now := time.Now()
	return os.Chtimes(file, now, now) == nil
}

func (r *Repo) storeLoose(o Object) error {
	file := r.looseFile(o.ID)
	if freshenLoose(file) {
		return nil
	}
	dir := filepath.Dir(file)
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	// Git gc removes a file with this prefix that a crash has left.
	temp, err := os.OpenFile(filepath.Join(dir, "tmp_obj_"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		return err
	}
	_, writeErr := temp.Write(o.deflated())
	err = errors.Join(writeErr, temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), file)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // the first error says more
	}
	return err
}

// deflaters holds zlib writers, which are large. They do not compress, since ids do not shrink.
var deflaters = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.NoCompression) // the level is valid
	return w
}}

func (o Object) deflated() []byte {
	var file bytes.Buffer
	w := deflaters.Get().(*zlib.Writer)
	defer deflaters.Put(w)
	w.Reset(&file)
	_, _ = w.Write(append(o.header(), o.content...)) // a write to a buffer cannot fail
	_ = w.Close()
	return file.Bytes()
}
