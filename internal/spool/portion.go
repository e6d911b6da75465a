package spool

import "cmp"

// A Portion says how many rows to load at a time, when their sizes are only known afterwards. The zero value starts small.
type Portion struct{ rows int }

const (
	firstPortion   = 8
	largestPortion = 2000
	portionBytes   = 1 << 20
)

// Rows returns how many the next portion may have.
func (p *Portion) Rows() int { return cmp.Or(p.rows, firstPortion) }

// IsFull reports whether the rows that have been gathered should be loaded now. bytes is what is known of their size.
func (p *Portion) IsFull(rows, bytes int) bool {
	return rows >= p.Rows() || bytes >= portionBytes
}

// Loaded sizes the next portion by the last.
func (p *Portion) Loaded(rows, bytes int) {
	fitting := rows * portionBytes / max(bytes, 1)
	p.rows = max(1, min(fitting, 4*rows, largestPortion))
}
