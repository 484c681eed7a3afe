package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/state"
)

// sockets returns the places through which a program could have another run commands for it.
func sockets() []string {
	store, _ := state.Open() // with no home there is nothing to hide
	paths, _ := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp"), "tmux-*"))
	paths = append(paths, "/tmp", "/run", store.Dir, filepath.Join(os.Getenv("HOME"), ".cache"))
	for _, name := range []string{"XDG_RUNTIME_DIR", "TMPDIR", "ZELLIJ_SOCKET_DIR", "SSH_AUTH_SOCK"} {
		paths = append(paths, os.Getenv(name))
	}
	return paths
}

// credentials returns the places where tools usually keep keys and tokens.
func credentials() []string {
	home := os.Getenv("HOME")
	settings, _ := config.Path() // it may hold the server's password
	paths := []string{settings, filepath.Dir(settings)}
	for name := range strings.FieldsSeq(`.ssh .gnupg .aws .azure .kube .docker .oci .netrc .git-credentials .npmrc .pypirc .pgpass .vault-token
		.password-store .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json .local/share/keyrings`) {
		paths = append(paths, filepath.Join(home, name))
	}
	for name := range strings.FieldsSeq("gh glab-cli hub gcloud doctl op rclone git/credentials") {
		paths = append(paths, filepath.Join(home, ".config", name), filepath.Join(os.Getenv("XDG_CONFIG_HOME"), name))
	}
	for name := range strings.FieldsSeq("GH_CONFIG_DIR AWS_SHARED_CREDENTIALS_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG DOCKER_CONFIG GNUPGHOME KUBECONFIG") {
		paths = append(paths, filepath.SplitList(os.Getenv(name))...)
	}
	declared, _ := config.Load() // if the file is broken, the built-in agents' logins are still hidden
	return append(paths, agent.PrivatePaths(declared)...)
}
