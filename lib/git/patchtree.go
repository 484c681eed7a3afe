package git

import (
	"bufio"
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

// PatchTree writes the tree of a commit with some paths, and all below them, replaced by the entries that update returns.
// Unlike write-tree, it reads only the folders that those paths are in, and it does so while update runs.
func (g Git) PatchTree(ctx context.Context, commit string, paths []string, update func() ([]IndexEntry, error)) (string, error) {
	mktree, err := g.startBatch(ctx, "mktree", "-z", "--batch", "--missing")
	if err != nil {
		return "", fmt.Errorf("start git mktree: %w", err)
	}
	builder := treeBuilder{}
	var listing errgroup.Group
	listing.Go(func() error { return builder.addSiblings(ctx, g, commit, paths) })
	entries, err := update()
	if listErr := listing.Wait(); listErr != nil {
		err = listErr
	}
	if err != nil {
		_ = mktree.close() // it has been asked nothing
		return "", err
	}
	for _, entry := range entries {
		builder.add(entry.Path, fmt.Sprintf("%o blob %x", entry.Field(FieldMode), entry.Blob()))
	}
	tree := builder.write(".", mktree)
	return tree, mktree.close()
}

// treeBuilder holds the folders of a tree that are to be written anew: by folder and then by name, each entry as ls-tree
// describes it. The description is empty for a name that has gone, or that is another of those folders.
type treeBuilder map[string]map[string]string

// addSiblings adds the folders that paths are in, with all that the commit has in them besides those paths.
func (b treeBuilder) addSiblings(ctx context.Context, g Git, commit string, paths []string) error {
	for _, file := range paths {
		b.add(file, "")
	}
	args := []string{"ls-tree", "-z", commit, "--"}
	for dir := range b {
		args = append(args, dir+"/")
	}
	records, err := g.Literal().Records(ctx, args...)
	if err != nil {
		return fmt.Errorf("list the folders of %.12s: %w", commit, err)
	}
	for _, record := range records {
		description, file, _ := strings.Cut(record, "\t")
		isReplaced := slices.ContainsFunc(paths, func(replaced string) bool { return fsutil.Within(file, replaced) })
		if !isReplaced {
			b.add(file, description)
		}
	}
	return nil
}

// add sets an entry, and makes sure that each folder above it is listed in its parent.
func (b treeBuilder) add(file, description string) {
	dir := path.Dir(file)
	if b[dir] == nil {
		b[dir] = map[string]string{}
		if dir != "." && b[path.Dir(dir)][path.Base(dir)] == "" {
			b.add(dir, "")
		}
	}
	b[dir][path.Base(file)] = description
}

// write returns the tree of a folder, or "" for a folder below the top that is left with no files.
func (b treeBuilder) write(dir string, mktree *batchProcess) string {
	var content strings.Builder
	for name, description := range b[dir] {
		if subtree := b.write(path.Join(dir, name), mktree); subtree != "" {
			description = "040000 tree " + subtree
		}
		if description != "" {
			content.WriteString(description + "\t" + name + "\x00")
		}
	}
	if content.Len() == 0 && dir != "." {
		return ""
	}
	return mktree.ask(content.String() + "\x00")
}

// batchProcess is a running git that answers each request with a line.
type batchProcess struct {
	stdin   *os.File
	stdout  *io.PipeReader
	answers *bufio.Scanner
	exited  chan error
}

// startBatch starts a batchProcess, which the caller must close.
func (g Git) startBatch(ctx context.Context, args ...string) (*batchProcess, error) {
	childStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stdout, childStdout := io.Pipe()
	p := &batchProcess{stdin: stdin, stdout: stdout, answers: bufio.NewScanner(stdout), exited: make(chan error, 1)}
	g.input = childStdin
	go func() {
		defer childStdout.Close()
		defer childStdin.Close()
		p.exited <- g.Stream(ctx, childStdout, args...)
	}()
	return p, nil
}

// ask returns git's answer to a request. Once git has failed the answers are empty, and close says why.
func (p *batchProcess) ask(request string) string {
	if _, err := p.stdin.WriteString(request); err != nil {
		return ""
	}
	if !p.answers.Scan() {
		return ""
	}
	return p.answers.Text()
}

// close ends git's input, and waits for git to exit.
func (p *batchProcess) close() error {
	p.stdin.Close()
	p.stdout.Close()
	return <-p.exited
}
