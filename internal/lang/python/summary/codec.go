package summary

import (
	"encoding/binary"
	"errors"
)

// A codec writes a Module to bytes or reads one back. One set of methods does
// both, so the two cannot disagree. The form is a table of strings, then every
// field in order as a varint.
type codec struct {
	reading bool
	data    []byte
	damaged bool
	strings []string
	index   map[string]int32
}

var errDamaged = errors.New("damaged summary")

func encode(m *Module) []byte {
	body := &codec{index: map[string]int32{}}
	body.module(m)
	out := binary.AppendUvarint(nil, uint64(len(body.strings)))
	for _, s := range body.strings {
		out = binary.AppendUvarint(out, uint64(len(s)))
	}
	for _, s := range body.strings {
		out = append(out, s...)
	}
	return append(out, body.data...)
}

func decode(data []byte) (*Module, error) {
	c := &codec{reading: true, data: data}
	lengths := make([]int, c.length(0))
	total := 0
	for i := range lengths {
		lengths[i] = c.length(0)
		total += lengths[i]
	}
	if c.damaged || total > len(c.data) {
		return nil, errDamaged
	}
	text := string(c.data[:total])
	c.data, c.strings = c.data[total:], make([]string, len(lengths))
	for i, n := range lengths {
		c.strings[i], text = text[:n], text[n:]
	}
	m := &Module{}
	if c.module(m); c.damaged || len(c.data) > 0 {
		return nil, errDamaged
	}
	return m, nil
}

// length writes n, or reads a count of things that each take a byte or more.
func (c *codec) length(n int) int {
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

func number[T ~int32 | ~uint16 | ~uint8](c *codec, n *T) {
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

func list[T any](c *codec, items *[]T, each func(*codec, *T)) {
	if n := c.length(len(*items)); c.reading && n > 0 {
		*items = make([]T, n)
	}
	for i := range *items {
		each(c, &(*items)[i])
	}
}

func (c *codec) text(s *string) {
	var at int32
	if !c.reading {
		var known bool
		if at, known = c.index[*s]; !known {
			at = int32(len(c.strings))
			c.index[*s], c.strings = at, append(c.strings, *s)
		}
	}
	number(c, &at)
	if at < 0 || int(at) >= len(c.strings) {
		c.damaged = true
	} else if c.reading {
		*s = c.strings[at]
	}
}

func (c *codec) flag(b *bool) {
	var n uint8
	if *b {
		n = 1
	}
	if number(c, &n); c.reading {
		*b = n != 0
	}
}

func (c *codec) module(m *Module) {
	list(c, &m.Funcs, (*codec).function)
	list(c, &m.Classes, (*codec).class)
	number(c, &m.Main)
	list(c, &m.Globals, (*codec).binding)
	for _, texts := range []*[]string{&m.Stars, &m.All, &m.Imports, &m.Literals} {
		list(c, texts, (*codec).text)
	}
}

func (c *codec) binding(b *Binding) {
	c.text(&b.Name)
	number(c, &b.Line)
	number(c, &b.Reg)
	c.flag(&b.Always)
	c.flag(&b.Def)
	c.flag(&b.Plain)
}

func (c *codec) class(class *Class) {
	c.text(&class.Name)
	number(c, &class.Line)
	list(c, &class.Members, (*codec).binding)
	list(c, &class.Fields, (*codec).text)
	list(c, &class.Types, (*codec).text)
}

func (c *codec) function(f *Func) {
	c.text(&f.Name)
	number(c, &f.Line)
	list(c, &f.Params, (*codec).param)
	list(c, &f.Types, (*codec).text)
	number(c, &f.Regs)
	list(c, &f.Code, (*codec).instr)
	list(c, &f.Mentions, (*codec).mention)
}

func (c *codec) param(p *Param) {
	c.text(&p.Name)
	number(c, &p.Kind)
	c.text(&p.Type)
}

func (c *codec) instr(in *Instr) {
	number(c, &in.Op)
	number(c, &in.Flags)
	number(c, &in.Line)
	number(c, &in.Dst)
	number(c, &in.A)
	number(c, &in.B)
	c.text(&in.Name)
	list(c, &in.Args, (*codec).arg)
	list(c, &in.Names, (*codec).text)
}

func (c *codec) arg(a *Arg) {
	number(c, &a.Reg)
	number(c, &a.Kind)
	c.text(&a.Name)
}

func (c *codec) mention(m *Mention) {
	c.text(&m.Text)
	number(c, &m.Line)
	number(c, &m.Kind)
}
