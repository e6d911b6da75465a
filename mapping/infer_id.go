package mapping

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/normalize"
)

var (
	// Names of ids, the most telling first.
	idNames = strings.Fields("sourceid id externalid uuid guid uid identifier objectid oid globalid recordid gid fid pk sku slug")
	// Such a name may be the row's own id (event_id, id2) or a reference to another record (author_id).
	maybeID = regexp.MustCompile(`(^|_)(id|uuid|guid|uid|key|code|nr|no|ref|number|nummer|identifier|identifiant)\d*$|^id_`)
	// Objects that hold the record's own fields, and not those of another record.
	wrapperNames    = strings.Fields("properties attributes fields source node data record document doc item meta metadata sys system id")
	coordinateNames = strings.Fields("lat latitude lon lng long longitude x y easting northing coord coords coordinates geo geopoint")
	volatileNames   = strings.Fields("updated modified changed count views score rank index position etag hash version")
)

// isOwn is false for a field of a nested record, such as venue.id.
func (o *observed) isOwn() bool {
	isOther := func(key string) bool { return !slices.Contains(wrapperNames, snakeCase(key)) }
	return !slices.ContainsFunc(o.keys[:len(o.keys)-1], isOther)
}

const noRank = 1000

// nameRank is lower for a name that is more surely that of the row's id.
func (o *observed) nameRank() int {
	name := snakeCase(o.keys[len(o.keys)-1])
	switch rank := slices.Index(idNames, strings.ReplaceAll(name, "_", "")); {
	case !o.isOwn():
		return noRank
	case rank >= 0:
		return rank
	case maybeID.MatchString(name):
		return len(idNames)
	}
	return noRank
}

// idText returns a row's value if it can be part of an id.
func (o *observed) idText(row int) (string, bool) {
	if row >= len(o.values) || o.values[row] == nil || strings.IndexByte("{[tf", o.values[row][0]) >= 0 {
		return "", false
	}
	return jsonx.String(o.values[row]), true
}

func (s *Survey) measure(parts ...*observed) Candidate {
	var c Candidate
	distinct := map[string]bool{}
	for _, o := range parts {
		c.From = append(c.From, o.path)
	}
	texts := make([]string, 0, len(parts))
	for row := range s.rows {
		texts = texts[:0]
		for _, o := range parts {
			if text, ok := o.idText(row); ok {
				texts = append(texts, text)
			}
		}
		if len(texts) == len(parts) {
			id := strings.Join(texts, " ")
			distinct[id] = true
			c.Filled++
			c.Longest = max(c.Longest, utf8.RuneCountInString(id))
		}
	}
	c.Unique = len(distinct)
	return c
}

// A steadiness says how likely values are to stay while their record stays the same one. The lowest is the best.
type steadiness int

const (
	likeCode steadiness = iota
	likeLink
	likeName
	likeAmount
	likeDate
	likeMeasure // a coordinate, a price, a long text, or a time of the last change
)

var fraction = regexp.MustCompile(`^-?\d+[.,]\d+([,; ]+-?\d+\.\d+)?$`)

func (o *observed) steadiness() steadiness {
	isNumber := func(text []byte) bool {
		_, err := strconv.Atoi(string(text))
		return err == nil
	}
	lastKey := o.keys[len(o.keys)-1:]
	switch t := o.inferType(); {
	case o.mostly(fraction.Match), t == normalize.Textarea, namedLike(lastKey, volatileNames), namedLike(o.keys, coordinateNames):
		return likeMeasure
	case t.IsDate():
		return likeDate
	case t.IsFile(), o.mostly(isNumber) && !o.rises():
		return likeAmount
	case o.mostly(isLink):
		return likeLink
	case o.mostly(func(text []byte) bool {
		return bytes.ContainsAny(text, "0123456789") && !bytes.Contains(text, []byte(" "))
	}):
		return likeCode
	}
	return likeName
}

// rises is true of numbers that only grow from row to row, as serial numbers do.
func (o *observed) rises() bool {
	return slices.IsSortedFunc(o.values, func(a, b []byte) int { return cmp.Or(len(a)-len(b), bytes.Compare(a, b)) })
}

// The classes of candidates, the best first.
const (
	uniqueAndNamed = iota
	namedID        // with some gaps or repeats, which are to become findings
	unique
	mostlyUnique
	neither
)

type rankedCandidate struct {
	Candidate
	class, rank int
	steadiness  steadiness
}

func (s *Survey) rank(o *observed) (r rankedCandidate, canBeID bool) {
	r = rankedCandidate{Candidate: s.measure(o), rank: o.nameRank(), steadiness: o.steadiness(), class: neither}
	isCalledID := r.rank < len(idNames)
	if r.Filled == 0 || r.steadiness >= likeDate && !isCalledID {
		return r, false
	}
	isMostlyFilled := 2*r.Filled >= s.rows
	switch {
	case r.Unique == s.rows && r.rank != noRank:
		r.class = uniqueAndNamed
	case isCalledID && isMostlyFilled && 2*r.Unique >= r.Filled:
		r.class = namedID
	case r.Unique == s.rows:
		r.class = unique
	case isMostlyFilled && (isCalledID || r.rank != noRank && 10*r.Unique >= 8*r.Filled): // a reference would repeat more
		r.class = mostlyUnique
	}
	r.Named = r.class != unique && r.class != neither
	return r, true
}

func (s *Survey) candidates(fields []*observed) []Candidate {
	var all []rankedCandidate
	for _, o := range fields {
		if r, canBeID := s.rank(o); canBeID {
			all = append(all, r)
		}
	}
	slices.SortStableFunc(all, func(a, b rankedCandidate) int {
		isLink := func(r rankedCandidate) bool { return r.Named && r.steadiness == likeLink }
		return cmp.Or(a.class-b.class, b.Unique-a.Unique, trueFirst(!isLink(a), !isLink(b)), a.rank-b.rank,
			int(a.steadiness-b.steadiness), trueFirst(a.Longest <= check.MaxIDLength, b.Longest <= check.MaxIDLength))
	})
	var candidates []Candidate
	for i, r := range all {
		if i < 5 || r.Unique == s.rows && len(candidates) < 8 {
			candidates = append(candidates, r.Candidate)
		}
	}
	return candidates
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
