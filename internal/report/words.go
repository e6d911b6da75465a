package report

import (
	"regexp"
	"strings"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// A piece is part of a value. It is marked if the other value does not have it.
type piece struct {
	Text   string
	Marked bool
}

// A word, an escape such as \n or &amp;, or any other character.
var wordOrSign = regexp.MustCompile(`(?s)\\.|&#?\w+;|[\pL\pN\pM]+|.`)

const (
	// Of the text that has not changed, so many characters stay on each side of a change.
	contextWidth = 40
	// A value is cut at this many characters.
	cellWidth = 600
	// Comparing takes time that grows with the square of the words that differ.
	comparedWords = 4000
)

// markWords returns two values in pieces, with the words marked that differ.
func markWords(before, after string) (old, now []piece) {
	var words vocabulary
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // a clock would make the report differ from run to run
	a, b := words.encode(before), words.encode(after)
	var diffs []diffmatchpatch.Diff
	same := differ.DiffCommonPrefix(string(a), string(b)) + differ.DiffCommonSuffix(string(a), string(b))
	if len(a)+len(b)-2*same > comparedWords {
		diffs = []diffmatchpatch.Diff{{Type: diffmatchpatch.DiffDelete, Text: string(a)}, {Type: diffmatchpatch.DiffInsert, Text: string(b)}}
	} else {
		diffs = differ.DiffMainRunes(a, b, false)
	}
	for _, diff := range diffs {
		p := piece{Text: words.decode(diff.Text), Marked: diff.Type != diffmatchpatch.DiffEqual}
		if diff.Type != diffmatchpatch.DiffInsert {
			old = append(old, p)
		}
		if diff.Type != diffmatchpatch.DiffDelete {
			now = append(now, p)
		}
	}
	return shortenPieces(joinMarked(old)), shortenPieces(joinMarked(now))
}

// A vocabulary gives each word a rune, since the library compares runes.
type vocabulary struct {
	words []string
	runes map[string]rune
}

const firstRune = 0x10000 // above the surrogates, which are no runes

func (v *vocabulary) encode(text string) (runes []rune) {
	if v.runes == nil {
		v.runes = map[string]rune{}
	}
	const most = 200_000
	for _, word := range wordOrSign.FindAllString(text, most) {
		if v.runes[word] == 0 {
			v.runes[word] = firstRune + rune(len(v.words))
			v.words = append(v.words, word)
		}
		runes = append(runes, v.runes[word])
	}
	return runes
}

func (v *vocabulary) decode(encoded string) string {
	var text strings.Builder
	for _, r := range encoded {
		text.WriteString(v.words[r-firstRune])
	}
	return text.String()
}

// joinMarked makes one piece of neighbours that are alike, and of marked words that only a space parts.
func joinMarked(pieces []piece) (joined []piece) {
	for i, p := range pieces {
		isBetweenMarks := p.Text == " " && 0 < i && i+1 < len(pieces) && pieces[i-1].Marked && pieces[i+1].Marked
		p.Marked = p.Marked || isBetweenMarks
		if last := len(joined) - 1; last >= 0 && joined[last].Marked == p.Marked {
			joined[last].Text += p.Text
		} else {
			joined = append(joined, p)
		}
	}
	return joined
}

// shortenPieces leaves out unchanged text that is far from any change, and then cuts what is still too long.
func shortenPieces(pieces []piece) []piece {
	room := cellWidth
	for i := range pieces {
		text := []rune(pieces[i].Text)
		if !pieces[i].Marked && len(text) > 3*contextWidth {
			var head, tail []rune
			if i > 0 || len(pieces) == 1 {
				head = text[:contextWidth]
			}
			if i+1 < len(pieces) {
				tail = text[len(text)-contextWidth:]
			}
			text = []rune(string(head) + "…" + string(tail))
		}
		if len(text) > room {
			pieces[i].Text = string(text[:room]) + "…"
			return pieces[:i+1]
		}
		pieces[i].Text = string(text)
		room -= len(text)
	}
	return pieces
}
