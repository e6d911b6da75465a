package formats

import (
	"bufio"
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/internal/envelope"
)

// feedRows has the path of the rows in RSS 2.0, RSS 1.0 and Atom, by the name of the root.
var feedRows = map[string]string{"rss": "channel.item", "RDF": "item", "feed": "entry"}

// The patterns match folded names.
var (
	recordName = regexp.MustCompile(`^(item|entry|record|row|result|doc|member|product|offer|event|job|article|post)$`)
	// These are about the document, or part of a record, more often than they are the rows.
	asideName = regexp.MustCompile(`^(links?|errors?|warnings?|meta(data)?|head(er)?|paging|pagination|pageinfo|request|` +
		`facets?|schema|columns?|fields?|author|contributor|category|categories|currency|currencies|image)$`)
	idFieldName = regexp.MustCompile(`^(.*id|key|slug|sku|identifier|code|nr)$`)
)

// FindElements returns the path of the likeliest rows in an XML document or its start, and those of other lists in it.
func FindElements(head []byte, encoding string) (path string, others []string) {
	text, _ := xmlAsUTF8(bytes.NewReader(head), encoding)
	doc := &document{}
	doc.survey(newTokenizer(bufio.NewReader(text)))
	if doc.outline.root == nil {
		return "", nil
	}
	candidates := doc.outline.candidates()
	hasFeedRows := slices.ContainsFunc(candidates, func(c candidate) bool { return c.path == doc.rowsAt })
	if hasFeedRows || doc.isEmptyFeed(candidates) {
		return doc.rowsAt, nil
	}
	if len(candidates) == 0 {
		return "", nil
	}
	const mostOthers = 5
	for _, c := range candidates[1:] {
		if c.isList() && !c.inRecord && len(others) < mostOthers {
			others = append(others, c.path)
		}
	}
	return candidates[0].path, others
}

// survey outlines a document up to its end or its first fault.
func (d *document) survey(tokens *tokenizer) {
	d.tokens = tokens
	for next, err := tokens.next(); err == nil; next, err = tokens.next() {
		if next.kind == startTag && tokens.depth() == 1 {
			d.startRoot(next.tag)
		}
		switch next.kind {
		case startTag:
			d.outline.start(next.tag)
		case endTag:
			d.outline.end()
		}
	}
}

// A candidate is a path that may hold the rows.
type candidate struct {
	*shape
	parent   *shape
	score    float64
	isAside  bool
	inRecord bool // it is part of a record that repeats
}

func (c candidate) isList() bool { return c.repeats && len(c.fields) > 0 }

// candidates returns the elements that repeat or have fields, the likeliest first.
func (o *outline) candidates() []candidate {
	var found []candidate
	var search func(parent candidate, penalty float64)
	search = func(parent candidate, penalty float64) {
		for _, s := range parent.fields {
			if isAttribute(s.name) || len(s.fields) == 0 && !s.repeats {
				continue
			}
			c := candidate{shape: s, parent: parent.shape, score: rateShape(s, parent.shape) - penalty}
			c.isAside = asideName.MatchString(envelope.Fold(s.name))
			c.inRecord = parent.inRecord || parent.repeats && !parent.isWrapper()
			against := 0.0
			if c.isAside {
				against = 6
			}
			c.score -= against
			found = append(found, c)
			search(c, penalty+against/2+s.penaltyForParts())
		}
	}
	search(candidate{shape: o.root}, 0)
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return found
}

// rateShape scores how much the elements at a path look like records.
func rateShape(s, parent *shape) float64 {
	name := envelope.Fold(s.name)
	score := math.Log2(float64(1+s.count)) + 2*math.Log2(float64(1+min(len(s.fields), 15)))
	if s.repeats {
		score += 3
	}
	if recordName.MatchString(name) {
		score += 4
	}
	if strings.HasPrefix(envelope.Fold(parent.name), strings.TrimSuffix(name, "y")) { // as in offers.offer
		score += 3
	}
	if s.hasID() {
		score += 2
	}
	if s.isWrapper() || len(s.fields) == 0 {
		score -= 6
	}
	return score
}

// penaltyForParts is what counts against the elements below, if they may be the parts of a record.
func (s *shape) penaltyForParts() float64 {
	switch {
	case s.isWrapper():
		return 0
	case s.repeats:
		return 20
	case s.hasID():
		return 5
	}
	return 0.5
}

func (s *shape) hasID() bool {
	isID := func(field *shape) bool { return !field.repeats && idFieldName.MatchString(envelope.Fold(field.name)) }
	return slices.ContainsFunc(s.fields, isID)
}

// isWrapper is true of an element that holds one kind of record and no other child, as a list or a group does.
func (s *shape) isWrapper() bool {
	children := slices.DeleteFunc(slices.Clone(s.fields), func(field *shape) bool { return isAttribute(field.name) })
	isRecordItself := s.hasID() || recordName.MatchString(envelope.Fold(s.name)) && s.repeats
	if len(children) != 1 || isRecordItself {
		return false
	}
	return len(children[0].fields) > 0 || children[0].repeats && !s.repeats
}
