package screen

import "image/color"

// Highlight returns the text on a row whose background is furthest from the row's commonest, or "" if it has only one.
func (s *Screen) Highlight(row int) string {
	s.catchUp()
	texts := map[color.RGBA]string{}
	widths := map[color.RGBA]int{}
	var commonest color.RGBA
	for x := range s.emu.Width() {
		cell := s.emu.CellAt(x, row)
		if cell == nil || cell.Style.Bg == nil {
			continue
		}
		background, _ := color.RGBAModel.Convert(cell.Style.Bg).(color.RGBA) // that model gives no other type
		texts[background] += cell.Content
		widths[background]++
		if widths[background] > widths[commonest] {
			commonest = background
		}
	}
	var highlight string
	var furthest int
	for background, text := range texts {
		if d := distance(background, commonest); d > furthest {
			highlight, furthest = text, d
		}
	}
	return unmarked(highlight)
}

func distance(a, b color.RGBA) int {
	apart := func(x, y uint8) int { return int(max(x, y) - min(x, y)) }
	return apart(a.R, b.R) + apart(a.G, b.G) + apart(a.B, b.B)
}
