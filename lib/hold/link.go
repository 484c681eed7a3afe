package hold

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/hold/screen"
)

// Link is a viewer's connection to a terminal, whatever draws it.
type Link struct {
	session
	ctx     context.Context
	modes   screen.Modes
	resized func(Sizing) error
}

// Link attaches a viewer of that size, until ctx ends or the link is closed. Its first output is a whole repaint.
// While the agent draws for a larger terminal, the output is pictures of the screen that fit this one.
func (c Client) Link(ctx context.Context, size Size, view View) (*Link, error) {
	return c.link(ctx, request{Size: size, Looking: view.Looking, IsTab: view.IsTab, Text: view.Greeting, Coping: copePicture})
}

// Stream is Link for a viewer that always gets the output itself, and is looking if it has a size. If resized is not nil,
// Next calls it ahead of the output for each new size. A holder that an older fl started tells no sizes.
func (c Client) Stream(ctx context.Context, size Size, resized func(Sizing) error) (*Link, error) {
	req := request{Size: size, Looking: size != Size{}, Coping: copeRaw}
	if resized != nil {
		req.Coping = copeResize
	}
	link, err := c.link(ctx, req)
	if err != nil {
		return nil, err
	}
	link.resized = resized
	return link, nil
}

func (c Client) link(ctx context.Context, req request) (*Link, error) {
	req.Op = opAttach
	s, _, err := c.open(ctx, req, answerTime)
	if err != nil {
		return nil, err
	}
	return &Link{session: s, ctx: ctx, modes: screen.NewModes()}, nil
}

// Close detaches.
func (l *Link) Close() { l.close() }

// leave tells the holder that no more input will come. The holder then ends the output.
func (l *Link) leave() error { return l.Conn.(*net.UnixConn).CloseWrite() }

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
	if kind == frameResize {
		if err := l.tellSizing(output); err != nil {
			return nil, err
		}
		return l.Next()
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

func (l *Link) tellSizing(payload []byte) error {
	var sizing Sizing
	if err := json.Unmarshal(payload, &sizing); err != nil {
		return fmt.Errorf("read the terminal's size: %w", err)
	}
	return l.resized(sizing)
}

// Type passes bytes to the program as they are, and returns once the holder has them.
func (c Client) Type(ctx context.Context, input []byte) error {
	link, err := c.Link(ctx, Size{}, View{})
	if err != nil {
		return err
	}
	defer link.Close()
	link.Type(input)
	if err := link.leave(); err != nil {
		return explain(ctx, err)
	}
	_, err = io.Copy(io.Discard, link.in)
	return explain(ctx, err)
}
