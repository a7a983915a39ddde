package typeflow

import (
	"cmp"
	"hash/maphash"
	"slices"
)

// A set holds origins, as a sparse bit vector. It never changes, and equal sets are one value.
type set struct {
	blocks []block
	// round is the last union that it was added to.
	round int
}

type block struct {
	index int32
	bits  uint64
}

func (s *set) has(origin int32) bool {
	at, found := slices.BinarySearchFunc(s.blocks, origin/64, func(b block, index int32) int { return cmp.Compare(b.index, index) })
	return found && s.blocks[at].bits&(1<<(origin%64)) != 0
}

// unions builds sets, one at a time.
type unions struct {
	round  int
	inputs []*set
	// words is all zero between two unions, and used lists those that are not.
	words  []uint64
	used   []int32
	blocks []block
	seed   maphash.Seed
	known  map[uint64][]*set
}

func newUnions(origins int32) *unions {
	return &unions{round: 1, words: make([]uint64, origins/64+1), seed: maphash.MakeSeed(), known: map[uint64][]*set{}}
}

func (u *unions) addOrigin(origin int32) {
	if origin != 0 {
		u.addBlock(block{origin / 64, 1 << (origin % 64)})
	}
}

func (u *unions) addBlock(b block) {
	if u.words[b.index] == 0 {
		u.used = append(u.used, b.index)
	}
	u.words[b.index] |= b.bits
}

// addSet takes nil for the empty set.
func (u *unions) addSet(s *set) {
	if s != nil && s.round != u.round && len(s.blocks) > 0 {
		s.round, u.inputs = u.round, append(u.inputs, s)
	}
}

// finish returns the union of what has been added since the last call.
func (u *unions) finish() *set {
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
	s := &set{blocks: slices.Clone(u.blocks)}
	u.known[hash] = append(u.known[hash], s)
	return s
}
