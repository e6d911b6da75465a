package report

import (
	"bufio"
	"strings"
)

// What nests deeper stays on one line. Indenting it would multiply its size by its depth.
const deepestIndent = 12

var indentation = strings.Repeat("  ", deepestIndent)

// An indenter passes compact JSON on indented, and safe for a terminal. No write may end inside a string.
type indenter struct {
	out     *bufio.Writer
	depth   int
	hasOpen bool // the last byte has opened an object or an array
	tamed   []byte
}

func (w *indenter) Write(compact []byte) (int, error) {
	w.tamed = appendTamed(w.tamed[:0], compact)
	for rest := w.tamed; len(rest) > 0; {
		c := rest[0]
		token := rest[:1]
		if c == '"' {
			token = rest[:stringLength(rest)]
		}
		rest = rest[len(token):]
		if closes := c == '}' || c == ']'; closes {
			if !w.hasOpen {
				w.newLine(w.depth - 1)
			}
			w.depth--
		} else if w.hasOpen {
			w.newLine(w.depth)
		}
		_, _ = w.out.Write(token)
		w.hasOpen = c == '{' || c == '['
		switch {
		case w.hasOpen:
			w.depth++
		case c == ',':
			w.newLine(w.depth)
		case c == ':' && w.depth <= deepestIndent:
			_ = w.out.WriteByte(' ')
		}
	}
	_, err := w.out.Write(nil) // the writer keeps its first error
	return len(compact), err
}

func (w *indenter) newLine(level int) {
	if w.depth <= deepestIndent {
		_ = w.out.WriteByte('\n')
		_, _ = w.out.WriteString(indentation[:2*level])
	}
}

// stringLength takes JSON that starts with a string, and counts its quotes too.
func stringLength(data []byte) int {
	end := 1
	for data[end] != '"' {
		if data[end] == '\\' {
			end++
		}
		end++
	}
	return end + 1
}
