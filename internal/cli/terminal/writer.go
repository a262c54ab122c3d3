package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Writer is one output stream. It is not safe for concurrent use.
type Writer struct {
	Out    io.Writer
	Colour bool
	// Height gives the number of rows of the terminal. It is nil for anything else.
	Height func() int

	// drawn is the number of lines that the next Redraw replaces.
	drawn int
	err   error
}

// NewWriter finds out what a stream can show. It honours NO_COLOR and TERM=dumb.
func NewWriter(out io.Writer, getenv func(string) string) *Writer {
	w := &Writer{Out: out}
	file, isFile := out.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || getenv("TERM") == "dumb" || !enableEscapes(file) {
		return w
	}
	w.Colour = getenv("NO_COLOR") == ""
	w.Height = func() int {
		const usualHeight = 24
		if _, height, err := term.GetSize(int(file.Fd())); err == nil && height > 0 {
			return height
		}
		return usualHeight
	}
	return w
}

// Print writes lines.
func (w *Writer) Print(lines ...Line) { w.Document(w.render(lines)) }

// Document writes text as it is. It is for formats that have escaped their content themselves.
func (w *Writer) Document(text string) {
	if w.err == nil && text != "" {
		_, w.err = io.WriteString(w.Out, text)
	}
}

// Err returns the first error in writing.
func (w *Writer) Err() error { return w.err }

// Redraw is for a terminal. It erases the temporary lines of the last call, and writes the
// permanent lines and then the temporary ones, which must fit the terminal's height.
func (w *Writer) Redraw(permanent, temporary []Line) {
	// Rows are erased one by one, as some terminals keep a cleared screen in
	// their history. Without wrapping, a line takes one row however wide it is.
	const erase, up, wrapOff, wrapOn = "\x1b[2K", "\x1b[A", "\x1b[?7l", "\x1b[?7h"
	w.Document("\r" + erase + strings.Repeat(up+erase, w.drawn) + w.render(permanent) + wrapOff + w.render(temporary) + wrapOn)
	w.drawn = len(temporary)
}

func (w *Writer) render(lines []Line) string {
	var out strings.Builder
	for _, line := range lines {
		for _, span := range line {
			if w.Colour && span.Style != Plain {
				fmt.Fprintf(&out, "\x1b[%sm%s\x1b[0m", span.Style, Safe(span.Text))
			} else {
				out.WriteString(Safe(span.Text))
			}
		}
		out.WriteByte('\n')
	}
	return out.String()
}
