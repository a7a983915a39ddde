package origins

import (
	"cmp"
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
)

// A Set holds origins, as a sparse bit vector. It never changes, and equal sets are one value.
type Set struct {
	blocks []block
	// round is the last union that it was added to.
	round int
}

type block struct {
	index int32
	bits  uint64
}

// Has reports whether it holds an origin.
func (s *Set) Has(origin int32) bool {
	at, found := slices.BinarySearchFunc(s.blocks, origin/64, func(b block, index int32) int { return cmp.Compare(b.index, index) })
	return found && s.blocks[at].bits&(1<<(origin%64)) != 0
}

// Len returns the number of its origins.
func (s *Set) Len() (count int) {
	for _, b := range s.blocks {
		count += bits.OnesCount64(b.bits)
	}
	return count
}

// All yields its origins in order.
func (s *Set) All() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for _, b := range s.blocks {
			for left := b.bits; left != 0; left &= left - 1 {
				if !yield(b.index*64 + int32(bits.TrailingZeros64(left))) {
					return
				}
			}
		}
	}
}

// Seen is a set that grows. The zero Seen is empty.
type Seen struct{ words []uint64 }

// Add reports whether an origin is new.
func (s *Seen) Add(origin int32) bool {
	s.words = grown(s.words, origin/64)
	before := s.words[origin/64]
	s.words[origin/64] |= 1 << (origin % 64)
	return s.words[origin/64] != before
}

// AddAll adds a set's origins as it yields those that are new, in order.
func (s *Seen) AddAll(set *Set) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for _, b := range set.blocks {
			s.words = grown(s.words, b.index)
			for added := b.bits &^ s.words[b.index]; added != 0; added &= added - 1 {
				if s.words[b.index] |= added & -added; !yield(b.index*64 + int32(bits.TrailingZeros64(added))) {
					return
				}
			}
		}
	}
}

func grown(words []uint64, index int32) []uint64 {
	if int(index) < len(words) {
		return words
	}
	return append(words, make([]uint64, int(index)+1-len(words))...)
}

// unions builds sets, one at a time.
type unions struct {
	round  int
	inputs []*Set
	// words is all zero between two unions, and used lists those that are not.
	words  []uint64
	used   []int32
	blocks []block
	seed   maphash.Seed
	known  map[uint64][]*Set
}

func newUnions() *unions {
	return &unions{round: 1, seed: maphash.MakeSeed(), known: map[uint64][]*Set{}}
}

func (u *unions) addOrigin(origin int32) {
	if origin != 0 {
		u.addBlock(block{origin / 64, 1 << (origin % 64)})
	}
}

func (u *unions) addBlock(b block) {
	if u.words = grown(u.words, b.index); u.words[b.index] == 0 {
		u.used = append(u.used, b.index)
	}
	u.words[b.index] |= b.bits
}

// addSet takes nil for the empty set.
func (u *unions) addSet(s *Set) {
	if s != nil && s.round != u.round && len(s.blocks) > 0 {
		s.round, u.inputs = u.round, append(u.inputs, s)
	}
}

// finish returns the union of what has been added since the last call.
func (u *unions) finish() *Set {
	inputs := u.inputs
	if u.round, u.inputs = u.round+1, inputs[:0]; len(inputs) == 1 && len(u.used) == 0 {
		return inputs[0]
	}
	for _, s := range inputs {
		for _, b := range s.blocks {
			u.addBlock(b)
		}
	}
	slices.Sort(u.used)
	var hash uint64
	u.blocks = u.blocks[:0]
	for _, index := range u.used {
		u.blocks = append(u.blocks, block{index, u.words[index]})
		hash += maphash.Comparable(u.seed, [2]uint64{uint64(index), u.words[index]})
		u.words[index] = 0
	}
	u.used = u.used[:0]
	for _, s := range u.known[hash] {
		if slices.Equal(s.blocks, u.blocks) {
			return s
		}
	}
	s := &Set{blocks: slices.Clone(u.blocks)}
	u.known[hash] = append(u.known[hash], s)
	return s
}
