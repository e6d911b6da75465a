// Package idset is a hash table for millions of short keys. Unlike a Go map of
// strings it holds no pointer for each key, and it never copies keys to grow.
package idset

import (
	"bytes"
	"hash/maphash"
)

const (
	entriesPerBlock = 1 << 12
	bytesPerBlock   = 64 << 10
)

// A Set numbers its keys from 0 in the order they were added, and keeps a V
// for each. The zero value is ready.
type Set[V any] struct {
	slots   []slot // open addressing; the length is a power of two
	entries []*[entriesPerBlock]entry[V]
	keys    [][]byte
	len     int
}

type slot struct{ hash, numberPlusOne uint32 }

type entry[V any] struct {
	block, start, end uint32
	value             V
}

// The seed is random, so a provider cannot choose keys that collide.
var seed = maphash.MakeSeed()

// Len returns the number of keys.
func (s *Set[V]) Len() int { return s.len }

// Key returns key n. The caller must not change it.
func (s *Set[V]) Key(n int) []byte {
	e := s.entry(n)
	return s.keys[e.block][e.start:e.end:e.end]
}

// Value returns the value of key n. The pointer stays valid.
func (s *Set[V]) Value(n int) *V { return &s.entry(n).value }

// Find returns the number of a key.
func (s *Set[V]) Find(key []byte) (int, bool) {
	if s.len == 0 {
		return 0, false
	}
	found := s.probe(key, uint32(maphash.Bytes(seed, key)))
	return int(found.numberPlusOne) - 1, found.numberPlusOne != 0
}

// Add returns the number of a key, and enters a copy of it if it is new.
func (s *Set[V]) Add(key []byte) (n int, added bool) {
	if 4*s.len >= 3*len(s.slots) {
		s.grow()
	}
	hash := uint32(maphash.Bytes(seed, key))
	found := s.probe(key, hash)
	if found.numberPlusOne != 0 {
		return int(found.numberPlusOne) - 1, false
	}
	if s.len%entriesPerBlock == 0 {
		s.entries = append(s.entries, new([entriesPerBlock]entry[V]))
	}
	last := len(s.keys) - 1
	if last < 0 || len(s.keys[last])+len(key) > cap(s.keys[last]) {
		s.keys = append(s.keys, make([]byte, 0, max(bytesPerBlock, len(key))))
		last++
	}
	start := len(s.keys[last])
	s.keys[last] = append(s.keys[last], key...)
	*s.entry(s.len) = entry[V]{block: uint32(last), start: uint32(start), end: uint32(start + len(key))}
	s.len++
	*found = slot{hash, uint32(s.len)}
	return s.len - 1, true
}

func (s *Set[V]) entry(n int) *entry[V] { return &s.entries[n/entriesPerBlock][n%entriesPerBlock] }

// probe returns the key's slot, or the free one where it belongs.
func (s *Set[V]) probe(key []byte, hash uint32) *slot {
	mask := uint32(len(s.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		at := &s.slots[i]
		if at.numberPlusOne == 0 || at.hash == hash && bytes.Equal(s.Key(int(at.numberPlusOne)-1), key) {
			return at
		}
	}
}

func (s *Set[V]) grow() {
	old := s.slots
	s.slots = make([]slot, max(2*len(old), 256))
	clear(s.slots) // a new page that is read before it is written faults twice
	mask := uint32(len(s.slots) - 1)
	for _, moved := range old {
		if moved.numberPlusOne != 0 {
			i := moved.hash & mask
			for s.slots[i].numberPlusOne != 0 {
				i = (i + 1) & mask
			}
			s.slots[i] = moved
		}
	}
}
