package pointsto

const chunkBits = 12

// An arena is a list that grows without moving its items, so pointers to them stay valid
// and growth never needs twice the memory.
type arena[T any] struct {
	chunks []*[1 << chunkBits]T
	size   int32
}

// add appends an item, and returns its index.
func (a *arena[T]) add(item T) int32 {
	if int(a.size>>chunkBits) == len(a.chunks) {
		a.chunks = append(a.chunks, new([1 << chunkBits]T))
	}
	*a.at(a.size) = item
	a.size++
	return a.size - 1
}

func (a *arena[T]) at(index int32) *T { return &a.chunks[index>>chunkBits][index&(1<<chunkBits-1)] }

// drop clears an item that is no longer used, and frees its place if it is the last.
func (a *arena[T]) drop(index int32) {
	var zero T
	if *a.at(index) = zero; index == a.size-1 {
		a.size--
	}
}
