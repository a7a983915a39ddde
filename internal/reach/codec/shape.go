package codec

import "crypto/sha256"

// A Shape is a summary with its lines taken out.
type Shape struct {
	// Digest stands for all the rest, and Lines are in the order of the summary's fields.
	Digest [sha256.Size]byte
	Lines  []int32
}

// ShapeOf returns the shape of a value.
func ShapeOf[T any](value *T, fields func(*Codec, *T)) (shape Shape) {
	shape.Digest = sha256.Sum256(Encode(value, func(c *Codec, value *T) {
		c.lines = &shape.Lines
		fields(c, value)
	}))
	return shape
}

// Line describes the number of a line.
func Line(c *Codec, line *int32) {
	if c.lines == nil {
		Number(c, line)
	} else {
		*c.lines = append(*c.lines, *line)
	}
}

// Join returns the shape of two summaries of one file.
func (s Shape) Join(other Shape) Shape {
	return Shape{sha256.Sum256(append(s.Digest[:], other.Digest[:]...)), append(s.Lines, other.Lines...)}
}
