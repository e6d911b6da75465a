package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Shortlist keeps the few candidates that are nearest to a word, out of any number of them.
type Shortlist struct {
	Word string
	Size int

	best []ranked
}

type ranked struct {
	word     string
	distance int
}

// Only so many bytes are compared, since the work grows with their square.
const compared = 200

// Add takes a candidate. One that has nothing in common with the word is left out.
func (s *Shortlist) Add(candidate string) {
	a := strings.ToLower(s.Word[:min(len(s.Word), compared)])
	b := strings.ToLower(candidate[:min(len(candidate), compared)])
	entry := ranked{candidate, levenshtein.ComputeDistance(a, b)}
	if entry.distance >= max(len(a), len(b)) || slices.Contains(s.best, entry) {
		return
	}
	if strings.Contains(b, a) {
		entry.distance = min(entry.distance, 1)
	}
	s.best = append(s.best, entry)
	slices.SortStableFunc(s.best, func(x, y ranked) int { return cmp.Or(x.distance-y.distance, strings.Compare(x.word, y.word)) })
	s.best = slices.Compact(s.best)
	s.best = s.best[:min(len(s.best), s.Size)]
}

// Words returns the candidates, the nearest first.
func (s *Shortlist) Words() (words []string) {
	for _, entry := range s.best {
		words = append(words, entry.word)
	}
	return words
}
