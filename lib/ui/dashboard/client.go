package dashboard

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/junegunn/fzf/src/tui"

	"fl/lib/env"
)

// ClientCommand is the subcommand of fl that calls Client.
const ClientCommand = "_dashboard"

const (
	awayCommand = "away" // asks for the program that is to have the terminal
	backCommand = "back" // says that the terminal is free again
)

// call is a command that fzf ran, with what fzf said of itself.
type call struct {
	Command        string
	Query          string
	Item           string // the id of the row under fzf's own cursor
	Columns        int
	PreviewColumns int
	PreviewLines   int
}

// Client is what fzf runs in place of a shell.
func Client(command string) error {
	switch name, arguments, _ := strings.Cut(command, " "); name {
	case filteredCommand:
		_, err := fmt.Print(whenFiltered(arguments))
		return err
	case PreviewCommand:
		return syscall.Exec(env.Self(), []string{env.Self(), PreviewCommand, arguments}, os.Environ())
	case awayCommand:
		return stayAway()
	}
	answer, err := askDashboard(command)
	_, _ = os.Stdout.Write(answer)
	return err
}

// askDashboard passes a command to the dashboard, and returns the answer.
func askDashboard(command string) ([]byte, error) {
	conn, err := net.Dial("unix", filepath.Join(filepath.Dir(os.Getenv("FZF_SOCK")), ownSocket))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	err = json.NewEncoder(conn).Encode(call{
		Command: command, Query: os.Getenv("FZF_QUERY"), Item: fzfItem(), Columns: fzfNumber("FZF_COLUMNS"),
		PreviewColumns: fzfNumber("FZF_PREVIEW_COLUMNS"), PreviewLines: fzfNumber("FZF_PREVIEW_LINES"),
	})
	if err != nil {
		return nil, err
	}
	return io.ReadAll(conn)
}

// fzfNumber returns a number that fzf has put in the environment, or 0.
func fzfNumber(name string) int {
	n, _ := strconv.Atoi(os.Getenv(name))
	return n
}

// fzfItem returns the id of the row under fzf's cursor.
func fzfItem() string {
	id, _, _ := strings.Cut(os.Getenv("FZF_CURRENT_ITEM"), "\t")
	return id
}

// stayAway runs the program that goAway names, if any.
// The dashboard takes the terminal back before this ends, since fzf then draws again, and so invites new keys.
func stayAway() error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is for the program
	program, err := askDashboard(awayCommand)
	if err != nil {
		return err
	}
	if len(program) > 0 {
		name, argv, _ := strings.Cut(string(program), "\x00")
		handOver(name, strings.Split(argv, "\x00"))
	}
	_, err = askDashboard(backCommand)
	return err
}

// handOver gives the terminal to a program. If that fails, what it said stays up until the user has read it.
func handOver(name string, argv []string) {
	if terminal, err := tui.TtyIn(""); err == nil { // what fzf passes on is the relay's
		os.Stdin = terminal
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "FZF_") && !strings.HasPrefix(entry, "FZF_DEFAULT_") // an editor may run an fzf of its own
	})
	const cancelled = 130
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != cancelled {
		discardInput(os.Stdin)
		fmt.Fprintf(os.Stderr, "%s failed: %v; press Enter to go back ", name, err)
		_, _ = fmt.Fscanln(os.Stdin)
	}
}
