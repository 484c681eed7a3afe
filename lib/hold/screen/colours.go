package screen

import "cmp"

// Colours are a terminal's default colours, each as it answers a query: rgb:RRRR/GGGG/BBBB. The zero value is white on black.
type Colours struct{ Foreground, Background string }

const (
	black = "rgb:0000/0000/0000"
	white = "rgb:ffff/ffff/ffff"
)

// LightColours returns black on white.
func LightColours() Colours { return Colours{Foreground: black, Background: white} }

// replyColour answers an OSC 10, which asks for the foreground, or an OSC 11.
func (s *Screen) replyColour(number string) {
	colour := cmp.Or(s.Colours.Background, black)
	if number == "10" {
		colour = cmp.Or(s.Colours.Foreground, white)
	}
	s.Reply("\x1b]" + number + ";" + colour + "\x1b\\")
}
