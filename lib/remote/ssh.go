// Package remote runs fl on other machines through OpenSSH, and joins their fleets to this one.
package remote

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/state"
)

// Command is the subcommand of fl that takes a command line from another machine.
const Command = "_on"

// Unpack returns what Host.Argv packed.
func Unpack(packed string) (alias string, args []string, err error) {
	joined, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(packed, "x"))
	words := strings.Split(string(joined), "\x00")
	return words[0], words[1:], err
}

// Host is a machine, as the user's ssh config knows it.
type Host struct {
	Name string
	// MessagesAsJSON asks fl there for what message.Option gives. A variable carries that, since an earlier release
	// would refuse the option.
	MessagesAsJSON bool

	ssh    string
	socket string // of the connection that all commands share
}

// Dial returns the way to a host. It connects to nothing yet.
func Dial(store state.Store, name string) (Host, error) {
	if name == "" || name[0] == '-' || strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return Host{}, fault.New(fault.Usage, "%q cannot be a host", name).Hint("give it as you would to ssh")
	}
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		return Host{}, fault.New(fault.Failed, "ssh is not on PATH").Hint("install OpenSSH")
	}
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/tmp"), fmt.Sprint("fl-", os.Getuid())) // the state folder may be too long for an address
	_ = os.Mkdir(dir, 0o700)
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || info.Mode().Perm()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return Host{}, fault.New(fault.Failed, "%s is not a folder of yours alone", dir).Hint("remove it, or set XDG_RUNTIME_DIR to one")
	}
	return Host{Name: name, ssh: ssh, socket: filepath.Join(dir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(store.Dir+"\x00"+name))))}, nil
}

// The options of ssh for each use.
var (
	OnTerminal = []string{"-t"}
	WithInput  = []string{"-T"}
	NoInput    = []string{"-T", "-n"}
	unattended = []string{"-T", "-n", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10"}
)

// Argv returns the command line that runs one of fl's on the host. The arguments are packed into one plain word,
// since the login shell there may be any, and each has its own rules for quoting.
// With an alias, fl there gives its tasks the refs that they have here.
func (h Host) Argv(use []string, alias string, args []string) []string {
	joined := []byte(strings.Join(append([]string{alias}, args...), "\x00"))
	setup := "PATH=$PATH:$HOME/.local/bin:/usr/local/bin:/opt/homebrew/bin"
	if h.MessagesAsJSON {
		setup += "; export " + env.Messages + "=json"
	}
	run := `exec sh -c '` + setup + `; exec fl ` + Command + ` "$0"' x`
	return slices.Concat([]string{h.ssh, "-e", "none"}, use, []string{
		"-o", "ControlMaster=auto", "-o", `ControlPath="` + strings.ReplaceAll(h.socket, "%", "%%") + `"`, "-o", "ControlPersist=10m",
		"-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=3", "-o", "LogLevel=ERROR", "-o", "RemoteCommand=none",
		"--", h.Name, run + base64.RawURLEncoding.EncodeToString(joined),
	})
}
