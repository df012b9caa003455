package resolver

import (
	"math/bits"
	"slices"
)

// A set holds states of one package. Bit i is its i-th version in rank order,
// and the bit after the last version is "not installed". That extra state does
// the work of PubGrub's negative terms. Sets are not changed once shared.
type set []uint64

func (s set) has(i int) bool { return s[i/64]>>(i%64)&1 != 0 }

// add puts in the states from <= i < to.
func (s set) add(from, to int) set {
	for from < to {
		n := min(to-from, 64-from%64)
		s[from/64] |= ^uint64(0) >> (64 - n) << (from % 64)
		from += n
	}
	return s
}

// last is the highest state, or -1 in an empty set.
func (s set) last() int {
	for i, w := range slices.Backward(s) {
		if w != 0 {
			return i*64 + bits.Len64(w) - 1
		}
	}
	return -1
}

func (s set) empty() bool { return s.last() < 0 }

func (s set) within(o set) bool {
	for i, w := range s {
		if w&^o[i] != 0 {
			return false
		}
	}
	return true
}

func (s set) meets(o set) bool {
	for i, w := range s {
		if w&o[i] != 0 {
			return true
		}
	}
	return false
}

func (s set) and(o set) set {
	r := slices.Clone(s)
	for i := range r {
		r[i] &= o[i]
	}
	return r
}

func (s set) or(o set) set {
	r := slices.Clone(s)
	for i := range r {
		r[i] |= o[i]
	}
	return r
}

func (s set) without(o set) set {
	r := slices.Clone(s)
	for i := range r {
		r[i] &^= o[i]
	}
	return r
}
