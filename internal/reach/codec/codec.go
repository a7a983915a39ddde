// Package codec keeps the summaries of source files on disk, in a form that is quick to read.
package codec

import (
	"encoding/binary"
	"errors"
)

// A Codec writes a value to bytes, or reads one back. One function describes the value's fields
// for both, so the two cannot disagree. The form is a table of strings, then every field in
// order as a varint.
type Codec struct {
	reading bool
	data    []byte
	damaged bool
	strings []string
	index   map[string]int32
	// lines, if set, gets the numbers of lines in the place of data.
	lines *[]int32
}

// ErrDamaged is the error for bytes that [Encode] did not write.
var ErrDamaged = errors.New("damaged summary")

// Encode returns the bytes of a value, whose fields are described by a function.
func Encode[T any](value *T, fields func(*Codec, *T)) []byte {
	body := &Codec{index: map[string]int32{}}
	fields(body, value)
	size := len(body.data) + binary.MaxVarintLen64
	for _, s := range body.strings {
		size += len(s) + 2
	}
	out := binary.AppendUvarint(make([]byte, 0, size), uint64(len(body.strings)))
	for _, s := range body.strings {
		out = binary.AppendUvarint(out, uint64(len(s)))
	}
	for _, s := range body.strings {
		out = append(out, s...)
	}
	return append(out, body.data...)
}

// Decode reads what [Encode] wrote. The result has no spare capacity, and shares no memory with data.
func Decode[T any](data []byte, fields func(*Codec, *T)) (*T, error) {
	c := &Codec{reading: true, data: data}
	lengths := make([]int, c.length(0))
	total := 0
	for i := range lengths {
		lengths[i] = c.length(0)
		total += lengths[i]
	}
	if c.damaged || total > len(c.data) {
		return nil, ErrDamaged
	}
	text := string(c.data[:total])
	c.data, c.strings = c.data[total:], make([]string, len(lengths))
	for i, n := range lengths {
		c.strings[i], text = text[:n], text[n:]
	}
	value := new(T)
	if fields(c, value); c.damaged || len(c.data) > 0 {
		return nil, ErrDamaged
	}
	return value, nil
}

// length writes n, or reads a count of things that each take a byte or more.
func (c *Codec) length(n int) int {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, uint64(n))
		return n
	}
	read, size := binary.Uvarint(c.data)
	if size <= 0 || read > uint64(len(c.data)) {
		c.damaged = true
		return 0
	}
	c.data = c.data[size:]
	return int(read)
}

// Number describes an integer.
func Number[T ~int | ~int32 | ~uint16 | ~uint8](c *Codec, n *T) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*n))
		return
	}
	read, size := binary.Varint(c.data)
	if size <= 0 {
		c.damaged = true
		return
	}
	*n, c.data = T(read), c.data[size:]
}

// List describes a list. An empty one is read as nil.
func List[T any](c *Codec, items *[]T, each func(*Codec, *T)) {
	if n := c.length(len(*items)); c.reading && n > 0 {
		*items = make([]T, n)
	}
	for i := range *items {
		each(c, &(*items)[i])
	}
}

// Optional describes a pointer that may be nil.
func Optional[T any](c *Codec, item **T, fields func(*Codec, *T)) {
	present := *item != nil
	if Flag(c, &present); present {
		if c.reading {
			*item = new(T)
		}
		fields(c, *item)
	}
}

// Text describes a string.
func Text(c *Codec, s *string) {
	var at int32
	if !c.reading {
		var known bool
		if at, known = c.index[*s]; !known {
			at = int32(len(c.strings))
			c.index[*s], c.strings = at, append(c.strings, *s)
		}
	}
	Number(c, &at)
	if at < 0 || int(at) >= len(c.strings) {
		c.damaged = true
	} else if c.reading {
		*s = c.strings[at]
	}
}

// Flag describes a truth value.
func Flag(c *Codec, b *bool) {
	var n uint8
	if *b {
		n = 1
	}
	if Number(c, &n); c.reading {
		*b = n != 0
	}
}
