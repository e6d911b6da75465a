package normalize

// byteClasses gives each byte a set of bits. Its searches look at eight bytes
// between two branches, which is several times as fast as a plain loop.
type byteClasses [256]uint8

// in returns the union of the classes of all bytes.
func (t *byteClasses) in(text []byte) (found uint8) {
	i := 0
	for ; i <= len(text)-8; i += 8 {
		found |= t.of(text[i : i+8])
	}
	for _, c := range text[i:] {
		found |= t[c]
	}
	return found
}

// next returns the first offset from i on whose byte has a class, or the end.
func (t *byteClasses) next(text []byte, i int) int {
	for i <= len(text)-8 && t.of(text[i:i+8]) == 0 {
		i += 8
	}
	for i < len(text) && t[text[i]] == 0 {
		i++
	}
	return i
}

func (t *byteClasses) of(b []byte) uint8 {
	return t[b[0]] | t[b[1]] | t[b[2]] | t[b[3]] | t[b[4]] | t[b[5]] | t[b[6]] | t[b[7]]
}
