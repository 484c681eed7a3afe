package hold

import (
	"context"
	"io"
	"net"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/hold/screen"
)

// Link is a viewer's connection to a terminal, whatever draws it.
type Link struct {
	session
	ctx   context.Context
	modes screen.Modes
}

// Link attaches a viewer of that size, until ctx ends or the link is closed. Its first output is a whole repaint.
func (c Client) Link(ctx context.Context, size Size, view View) (*Link, error) {
	s, _, err := c.open(ctx, request{Op: opAttach, Size: size, Looking: view.Looking, Text: view.Greeting}, answerTime)
	return &Link{s, ctx, screen.NewModes()}, err
}

// Close detaches.
func (l *Link) Close() { l.close() }

// Type sends input. Next notices a broken connection.
func (l *Link) Type(input []byte) { _, _ = l.Write(frame(frameData, input)) }

// Resize tells of the viewer's new size.
func (l *Link) Resize(size Size) { _, _ = l.Write(jsonFrame(frameResize, size)) }

// Next waits for output, and returns ErrGone once the program has ended.
// Focus events tell the holder when the user looks, so they stay on whatever the program wants.
func (l *Link) Next() ([]byte, error) {
	kind, output, err := readFrame(l.in)
	if err != nil {
		return nil, explain(l.ctx, err)
	}
	var before []byte
	if kind == frameRepaint {
		before = append(l.modes.Undo(), ansi.SetModeFocusEvent...)
	}
	wanted := l.modes.WantsFocus()
	if l.modes.Write(output); wanted && !l.modes.WantsFocus() && l.modes.AtRest() {
		output = append(output, ansi.SetModeFocusEvent...)
	}
	if before != nil {
		output = append(before, output...)
	}
	return output, nil
}

// Type passes bytes to the program as they are, and returns once the holder has them.
func (c Client) Type(ctx context.Context, input []byte) error {
	link, err := c.Link(ctx, Size{}, View{})
	if err != nil {
		return err
	}
	defer link.Close()
	link.Type(input)
	if err := link.Conn.(*net.UnixConn).CloseWrite(); err != nil {
		return explain(ctx, err)
	}
	_, err = io.Copy(io.Discard, link.in)
	return explain(ctx, err)
}
