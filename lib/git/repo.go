package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"fl/lib/fsutil"
)

// Heads is the prefix of a local branch's full ref name.
const Heads = "refs/heads/"

// Repo is a repository with all of its worktrees. Paths are absolute and free of symlinks.
type Repo struct {
	Root   string // the primary checkout, or for a bare repository its folder
	Common string // the git directory that the worktrees share

	configOnce sync.Once
	config     map[string]string
	configErr  error
}

func absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// Git returns a Git for commands that need no worktree.
func (r *Repo) Git() Git {
	return Git{dir: r.Root, options: []string{"--git-dir=" + r.Common}}
}

// Private returns a path in fl's own folder inside the git directory.
func (r *Repo) Private(elem ...string) string {
	return filepath.Join(append([]string{r.Common, "fl"}, elem...)...)
}

// Config returns git's settings by lower-case name. They are read once.
func (r *Repo) Config(ctx context.Context) (map[string]string, error) {
	r.configOnce.Do(func() {
		var records []string
		records, r.configErr = r.Git().Records(ctx, "config", "--list", "-z")
		r.config = make(map[string]string, len(records))
		for _, record := range records {
			name, value, valued := strings.Cut(record, "\n")
			if !valued {
				value = "true"
			}
			r.config[name] = value
		}
	})
	return r.config, r.configErr
}

// RuleFiles returns the files outside a worktree from which git takes its attributes, or its ignore rules.
func (r *Repo) RuleFiles(ctx context.Context, worktree, kind string) []string {
	settings, _ := r.Config(ctx)
	local, setting := "attributes", settings["core.attributesfile"]
	if kind == "ignore" {
		local, setting = "exclude", settings["core.excludesfile"]
	}
	usual := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config"), "git", kind)
	return []string{filepath.Join(r.Common, "info", local), absolute(worktree, fsutil.FromHome(cmp.Or(setting, usual)))}
}

// Enabled reports whether a boolean git setting is on.
func (r *Repo) Enabled(ctx context.Context, name string) (bool, error) {
	config, err := r.Config(ctx)
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(config[name])), err
}

// FoldsNames reports whether git may take a file for a tracked one whose name has another case, or another form of Unicode.
func (r *Repo) FoldsNames(ctx context.Context) bool {
	foldsCase, err := r.Enabled(ctx, "core.ignorecase")
	composes, _ := r.Enabled(ctx, "core.precomposeunicode") // the error is the same
	return foldsCase || composes || err != nil
}

// Refs is where the local branches stood at one moment.
type Refs struct {
	Tips       map[string]string // by short name
	Landings   [][2]string       // the refs under Landed and Undone, in order, each with its commit
	originHead string
}

// Where fl records its squashes, and those that it has taken back; see package snapshot.
const (
	Landed = "refs/fl/landed/"
	Undone = "refs/fl/undone/"
)

// Refs reads the branches.
func (r *Repo) Refs(ctx context.Context) (Refs, error) {
	lines, err := r.Git().Lines(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(symref)",
		Heads, Origin+"HEAD", Landed, Undone)
	refs := Refs{Tips: make(map[string]string, len(lines))}
	for _, line := range lines {
		fields := strings.Split(line, " ")
		if name, ok := strings.CutPrefix(fields[0], Heads); ok {
			refs.Tips[name] = fields[1]
		} else if strings.HasPrefix(fields[0], "refs/fl/") {
			refs.Landings = append(refs.Landings, [2]string{fields[0], fields[1]})
		} else {
			refs.originHead = strings.TrimPrefix(fields[2], Origin)
		}
	}
	return refs, err
}

// DefaultBranch returns the local branch that the project integrates on, or "" if there is no telling.
func (r *Repo) DefaultBranch(ctx context.Context, refs Refs) string {
	config, _ := r.Config(ctx)
	for _, name := range []string{refs.originHead, config["init.defaultbranch"], "main", "master", "trunk"} {
		if refs.Tips[name] != "" {
			return name
		}
	}
	return r.Primary(ctx).Branch
}

// Origin is the prefix of the refs that track origin's branches.
const Origin = "refs/remotes/origin/"

// Fetch brings one of those up to date, with nobody there to answer a question.
func (r *Repo) Fetch(ctx context.Context, branch string) error {
	return r.FetchBranch(ctx, "origin", branch)
}

// Resolve returns the commit that rev names, or "" if it names none.
func (g Git) Resolve(ctx context.Context, rev string) (string, error) {
	sha, err := g.Output(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", rev+"^{commit}")
	if Exited(err, 1) {
		return "", nil
	}
	return sha, err
}

// Has reports whether git gc has left an object. Git need not be asked about one that is loose.
func (r *Repo) Has(ctx context.Context, object string) bool {
	isLoose := len(object) > 2 && fsutil.Exists(r.looseFile(object))
	return isLoose || r.Git().Run(ctx, "cat-file", "-e", object) == nil
}

// Contains reports whether commit is tip or one of its ancestors.
func (g Git) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if tip == commit {
		return true, nil
	}
	err := g.Run(ctx, "merge-base", "--is-ancestor", commit, tip)
	if Exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// Reflog returns a line in a format of git log's for each of a ref's latest moves, last first. It may have none.
func (g Git) Reflog(ctx context.Context, ref, format string, options ...string) []string {
	lines, _ := g.Lines(ctx, slices.Concat([]string{"log", "--walk-reflogs", "--no-show-signature", "--format=" + format}, options, []string{ref, "--"})...)
	return lines
}

// FormerTips returns the commits that a branch has been at, as far as its reflog goes back.
func (r *Repo) FormerTips(ctx context.Context, branch string) (commits []string) {
	if fsutil.Exists(filepath.Join(r.Common, "reftable")) {
		return r.Git().Reflog(ctx, Heads+branch, "%H")
	}
	log, _ := os.ReadFile(filepath.Join(r.Common, "logs", Heads, branch)) // it need not have one
	for entry := range strings.Lines(string(log)) {
		if fields := strings.SplitN(entry, " ", 3); len(fields) == 3 {
			commits = append(commits, fields[0], fields[1])
		}
	}
	return commits
}

// UpdateRefs applies lines in the form of `git update-ref --stdin`, all or none.
func (g Git) UpdateRefs(ctx context.Context, reason string, commands ...string) error {
	if len(commands) == 0 {
		return nil
	}
	return g.Feed(strings.Join(commands, "\n")+"\n").Shielded().Retrying(ctx, "update-ref", "-m", reason, "--stdin")
}

// InternalAuthor is the author of the commits that InternalCommit makes.
const InternalAuthor = "fl"

// InternalAuthorAt returns that author as a commit or a tag has it.
func InternalAuthorAt(when time.Time) string {
	return fmt.Sprintf("%s <fl@localhost> %d +0000", InternalAuthor, when.Unix())
}

// InternalCommit makes a commit for fl's own use. It needs no identity and is never signed.
func (g Git) InternalCommit(ctx context.Context, message, tree string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	for _, parent := range distinctParents(parents) {
		args = append(args, "-p", parent)
	}
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		g = g.Env(role+"NAME="+InternalAuthor, role+"EMAIL=fl@localhost")
	}
	return g.Feed(message).Output(ctx, args...)
}

// distinctParents leaves out empty and repeated names.
func distinctParents(parents []string) (distinct []string) {
	for _, parent := range parents {
		if parent != "" && !slices.Contains(distinct, parent) {
			distinct = append(distinct, parent)
		}
	}
	return distinct
}

// Pager returns the shell command through which git would show a command's output, or "" for none.
func (r *Repo) Pager(ctx context.Context, command string) (string, error) {
	config, _ := r.Config(ctx)
	if own, set := config["pager."+command]; set && os.Getenv("GIT_PAGER") == "" {
		if on, err := r.Enabled(ctx, "pager."+command); !on {
			return "", err
		}
		if !slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(own)) {
			return own, nil
		}
	}
	pager, err := r.Git().Output(ctx, "var", "GIT_PAGER")
	if pager == "cat" {
		pager = ""
	}
	return pager, err
}
