package config

import (
	"github.com/goccy/go-yaml/token"
)

// The limits of a config, which hold after its aliases are expanded too.
const (
	maxBytes = 1 << 20
	maxDepth = 64
	// The parser keeps the whole path of keys with each value.
	maxPathLength = 2 << 10
	maxPathBytes  = 32 << 20 // of all paths

	tooLarge = "the config has over 1 MiB"
	tooDeep  = "the config nests deeper than 64 levels"
)

// checkNesting goes by the tokens, since the parser needs memory in the square of the depth.
func checkNesting(tokens token.Tokens) error {
	type level struct {
		column    int // of a block's keys or dashes; 0 for a bracket
		isList    bool
		pathBytes int
	}
	open := []level{{}}
	brackets, allPaths := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
			open = append(open, level{pathBytes: open[len(open)-1].pathBytes})
		case token.SequenceEndType, token.MappingEndType:
			if brackets > 0 {
				brackets--
				open = open[:len(open)-1]
			}
		case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
			entry, key := level{column: t.Position.Column, isList: t.Type == token.SequenceEntryType}, ""
			if t.Type == token.MappingValueType && t.Prev != nil {
				entry.column, key = t.Prev.Position.Column, t.Prev.Value
			}
			// A list may stand in the column of its key.
			closes := func(l level) bool {
				return l.column > entry.column || l.column == entry.column && (l.isList || !entry.isList)
			}
			for brackets == 0 && len(open) > 1 && closes(open[len(open)-1]) {
				open = open[:len(open)-1]
			}
			if brackets == 0 {
				open = append(open, entry)
			}
			open[len(open)-1].pathBytes = open[len(open)-2].pathBytes + len(key)
		default:
		}
		allPaths += open[len(open)-1].pathBytes
		if len(open)-1 > maxDepth {
			return &lineError{t.Position.Line, tooDeep}
		}
		if allPaths > maxPathBytes {
			return &lineError{t.Position.Line, "the keys above this line are too long for so many values"}
		}
	}
	return nil
}
