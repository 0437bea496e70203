package winnow

import "math/bits"

// index maps feature keys to rows. It is a cuckoo table: a key has two possible places, so a
// look-up is two independent loads and no branch, and a run of look-ups overlaps its cache misses.
type index struct {
	entries []uint64 // key<<32 | row; zero is empty
	spread  [2]uint64
	shift   uint8
	used    int
}

func newIndex() index {
	x := index{spread: [2]uint64{0x9e3779b97f4a7c15, 0xc2b2ae3d27d4eb4f}}
	x.rebuild(16)
	return x
}

func (x *index) places(key uint32) (a, b uint64) {
	return uint64(key) * x.spread[0] >> (x.shift & 63), uint64(key) * x.spread[1] >> (x.shift & 63)
}

// find returns the key's row, or zero.
func (x *index) find(key uint32) uint32 {
	a, b := x.places(key)
	return rowIf(x.entries[a], key) | rowIf(x.entries[b], key)
}

// rowIf returns the entry's row if it has this key, and else zero.
func rowIf(entry uint64, key uint32) uint32 {
	return uint32(entry & ((entry>>32 ^ uint64(key) - 1) >> 32))
}

// set gives a key a row, or with row zero removes it.
func (x *index) set(key, row uint32) {
	entry := uint64(key)<<32 | uint64(row)
	a, b := x.places(key)
	for _, at := range [...]uint64{a, b} {
		if rowIf(x.entries[at], key) != 0 {
			if x.entries[at] = entry; row == 0 {
				x.entries[at] = 0
				x.used--
			}
			return
		}
	}
	if row == 0 {
		return
	}
	if x.used++; x.used*9 > len(x.entries)*4 { // two choices jam at half full
		x.rebuild(2 * len(x.entries))
	}
	for entry = x.place(entry); entry != 0; entry = x.place(entry) {
		x.rebuild(len(x.entries))
	}
}

// place inserts an entry, and returns the one that it left without a place, if any.
func (x *index) place(entry uint64) uint64 {
	at, other := x.places(uint32(entry >> 32))
	if x.entries[other] == 0 {
		at = other
	}
	for range 200 {
		if entry, x.entries[at] = x.entries[at], entry; entry == 0 {
			break
		}
		a, b := x.places(uint32(entry >> 32))
		at ^= a ^ b
	}
	return entry
}

// rebuild moves the entries into a table of the given size, with other hash functions.
func (x *index) rebuild(size int) {
	old := x.entries
	for attempt, jammed := 1, true; jammed; attempt++ {
		if attempt%4 == 0 {
			size *= 2
		}
		x.entries, x.shift = make([]uint64, size), uint8(64-bits.TrailingZeros(uint(size)))
		x.spread = [2]uint64{scramble(x.spread[0]) | 1, scramble(x.spread[1]) | 1}
		jammed = false
		for _, entry := range old {
			if jammed = entry != 0 && x.place(entry) != 0; jammed {
				break
			}
		}
	}
}

// scramble is a bijection whose every output bit depends on every input bit.
func scramble(x uint64) uint64 {
	x = (x ^ x>>31) * 0xd6e8feb86659fd93
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return x ^ x>>32
}
