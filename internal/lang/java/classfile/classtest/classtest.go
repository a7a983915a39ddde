// Package classtest writes small class files and jars, for tests that have no JDK.
package classtest

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"strings"
)

// A Class is public, and so are its methods, which are static and take and give nothing.
type Class struct {
	// Super is Object if it is empty. File is the name of its source file.
	Name, Super, File string
	Interfaces        []string
	// Methods holds the steps of each by its name. A step is a method to call, as in "a.B.run", or a string in quotes.
	Methods map[string][]string
}

// Member returns the class's path in a jar.
func (c Class) Member() string { return slashed(c.Name) + ".class" }

func slashed(name string) string { return strings.ReplaceAll(name, ".", "/") }

// Bytes returns the class file.
func (c Class) Bytes() []byte {
	p := &pool{}
	if c.Super == "" {
		c.Super = "java.lang.Object"
	}
	body := u2(0x21, p.class(c.Name), p.class(c.Super), len(c.Interfaces))
	for _, name := range c.Interfaces {
		body = append(body, u2(p.class(name))...)
	}
	body = append(body, u2(0, len(c.Methods))...)
	for _, name := range slices.Sorted(maps.Keys(c.Methods)) {
		instructions := p.instructions(c.Methods[name])
		body = slices.Concat(body, u2(0x9, p.text(name), p.text("()V"), 1, p.text("Code")), sized(slices.Concat(u2(1, 0), sized(instructions), u2(0, 0))))
	}
	body = slices.Concat(body, u2(1, p.text("SourceFile")), sized(u2(p.text(c.File))))
	return slices.Concat(u2(0xcafe, 0xbabe, 0, 52, p.count+1), p.data, body)
}

func u2(numbers ...int) (data []byte) {
	for _, n := range numbers {
		data = binary.BigEndian.AppendUint16(data, uint16(n))
	}
	return data
}

func sized(data []byte) []byte { return append(u2(len(data)>>16, len(data)), data...) }

type pool struct {
	data  []byte
	count int
}

func (p *pool) add(tag byte, content []byte) int {
	p.data = append(append(p.data, tag), content...)
	p.count++
	return p.count
}

func (p *pool) text(text string) int  { return p.add(1, append(u2(len(text)), text...)) }
func (p *pool) class(name string) int { return p.add(7, u2(p.text(slashed(name)))) }

func (p *pool) instructions(steps []string) (code []byte) {
	const wideConstant, pop, invokeStatic, returns = 19, 87, 184, 177
	for _, step := range steps {
		if dot := strings.LastIndexByte(step, '.'); step[0] == '"' {
			code = slices.Concat(code, []byte{wideConstant}, u2(p.add(8, u2(p.text(strings.Trim(step, `"`))))), []byte{pop})
		} else {
			code = slices.Concat(code, []byte{invokeStatic}, u2(p.add(10, u2(p.class(step[:dot]), p.add(12, u2(p.text(step[dot+1:]), p.text("()V")))))))
		}
	}
	return append(code, returns)
}

// Jar returns an archive of some files and classes.
func Jar(files map[string][]byte, classes ...Class) []byte {
	members := map[string][]byte{}
	for _, c := range classes {
		members[c.Member()] = c.Bytes()
	}
	maps.Copy(members, files)
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member, _ := archive.Create(name) // writing to memory cannot fail
		_, _ = member.Write(members[name])
	}
	_ = archive.Close()
	return data.Bytes()
}
