package dashboard

import (
	"context"
	"errors"
	"os"

	"al.essio.dev/pkg/shellescape"
	fzf "github.com/junegunn/fzf/src"

	"fl/lib/env"
	"fl/lib/ui"
)

// runFzf runs the embedded fzf over rows of the form "id<TAB>text", and returns the ids that were accepted.
// The commands in args go to Client in place of a shell, so nothing in them is ever interpreted,
// and neither the user's shell nor their FZF_DEFAULT_OPTS has any say.
func runFzf(rows []string, args ...string) (accepted []string, err error) {
	// Only the terminal's own colours, on its own background, so that light and dark themes both work.
	colours := "--color=16,fg:-1,bg:-1,fg+:-1:regular,bg+:-1,gutter:-1,header:-1,footer:-1,query:-1:regular,border:-1:dim,label:-1,pointer:4,prompt:4"
	if !ui.ColourWanted() {
		colours = "--color=bw,footer:-1" // bw alone leaves the footer black
	}
	options, err := fzf.ParseOptions(false, append([]string{
		"--with-shell=" + shellescape.Quote(env.Self()) + " " + ClientCommand, colours, "--ansi", "--delimiter=\t", "--with-nth=2..", "--accept-nth=1",
		"--no-sort", "--layout=reverse", "--no-hscroll", "--ellipsis=…", "--gutter= ", "--info=hidden", "--no-separator", "--no-scrollbar",
		"--footer-border=none", "--preview-window=" + previewWindow,
	}, args...))
	if err != nil {
		return nil, err
	}
	_ = os.Unsetenv("FZF_API_KEY") // it would lock fl out of its own socket
	if os.Getenv("ESCDELAY") == "" {
		_ = os.Setenv("ESCDELAY", "20") // with fzf's 100 ms, a quick key after Esc is lost as an Alt chord
	}
	options.Input = make(chan string, len(rows))
	for _, row := range rows {
		options.Input <- row
	}
	close(options.Input)
	options.Printer = func(id string) { accepted = append(accepted, id) }
	code, err := fzf.Run(options)
	switch {
	case err != nil:
		return nil, err
	case code == fzf.ExitError:
		return nil, errors.New("fzf failed")
	case code == fzf.ExitNoMatch && len(accepted) > 0: // the query, if that was asked for
	case code != fzf.ExitOk:
		return nil, context.Canceled
	}
	return accepted, nil
}

// The preview is beside the list on a terminal of wideColumns, and below it otherwise.
const (
	wideColumns   = 180
	previewWindow = "right,45%,border-rounded,noinfo,<81(down,45%,border-top,noinfo)"
)

// listWidth returns how many columns a row has.
func listWidth(columns int) int {
	if columns >= wideColumns {
		columns -= columns * 45 / 100
	}
	return columns - 3
}
