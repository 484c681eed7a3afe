package git

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"fl/lib/fsutil"
)

// PatchTree writes the tree of a commit with some files, and all below them, replaced by the entries that update returns.
// Unlike write-tree, it reads only the folders that they are in, and it does so while update runs.
func (g Git) PatchTree(ctx context.Context, commit string, files []string, update func() ([]IndexEntry, error)) (tree string, err error) {
	folders := sketch{}
	for _, file := range files {
		folders.put(file, "")
	}
	list := []string{"ls-tree", "-z", commit, "--"}
	for dir := range folders {
		list = append(list, dir+"/")
	}
	err = g.converse(ctx, []string{"mktree", "-z", "--batch", "--missing"}, func(ask func(string) string) error {
		var others []string
		var listing errgroup.Group
		listing.Go(func() (err error) {
			others, err = g.Literal().Records(ctx, list...)
			return err
		})
		entries, err := update()
		if err = cmp.Or(listing.Wait(), err); err != nil {
			return err
		}
		for _, record := range others {
			description, file, _ := strings.Cut(record, "\t")
			if !slices.ContainsFunc(files, func(top string) bool { return fsutil.Within(file, top) }) {
				folders.put(file, description)
			}
		}
		for _, entry := range entries {
			folders.put(entry.Path, fmt.Sprintf("%o blob %x", entry.Field(FieldMode), entry.Blob()))
		}
		tree = folders.write(".", ask)
		return nil
	})
	return tree, err
}

// sketch is the folders of a tree that are to be written anew, with what ls-tree would say of each name in them.
// Nothing is said of a name that has gone, or is another of those folders.
type sketch map[string]map[string]string

func (s sketch) put(file, description string) {
	dir := path.Dir(file)
	if s[dir] == nil {
		if s[dir] = map[string]string{}; dir != "." && s[path.Dir(dir)][path.Base(dir)] == "" {
			s.put(dir, "")
		}
	}
	s[dir][path.Base(file)] = description
}

// write returns the tree of a folder, or "" for one below the top that is left with no files.
func (s sketch) write(dir string, mktree func(string) string) string {
	var content strings.Builder
	for name, description := range s[dir] {
		if below := s.write(path.Join(dir, name), mktree); below != "" {
			description = "040000 tree " + below
		}
		if description != "" {
			content.WriteString(description + "\t" + name + "\x00")
		}
	}
	if content.Len() == 0 && dir != "." {
		return ""
	}
	return mktree(content.String() + "\x00")
}

// converse runs a git that answers each request with a line. Once it has failed, the answers are empty.
func (g Git) converse(ctx context.Context, args []string, talk func(ask func(request string) string) error) error {
	theirs, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	out, in := io.Pipe()
	g.input = theirs
	ended := make(chan error, 1)
	go func() {
		ended <- g.Stream(ctx, in, args...)
		_, _ = theirs.Close(), in.Close()
	}()
	answers := bufio.NewScanner(out)
	err = talk(func(request string) string {
		if _, err := requests.WriteString(request); err != nil || !answers.Scan() {
			return ""
		}
		return answers.Text()
	})
	_, _ = requests.Close(), out.Close()
	return cmp.Or(err, <-ended)
}
