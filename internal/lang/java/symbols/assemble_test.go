package symbols

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/lang/java/code"
	"salve/internal/reach/fixdiff"
)

// A testMethod has one instruction on each line from its own: an opcode, or a constant string, or "OPCODE class.name descriptor".
type testMethod struct {
	flags            code.Flags
	name, descriptor string
	line             int
	code             []string
}

// assembler writes a class file. Its constant pool is in the order of first use.
type assembler struct {
	pool  []byte
	count int
}

func u2(numbers ...int) (data []byte) {
	for _, n := range numbers {
		data = binary.BigEndian.AppendUint16(data, uint16(n))
	}
	return data
}

func (a *assembler) constant(tag byte, content []byte) int {
	a.pool, a.count = append(append(a.pool, tag), content...), a.count+1
	return a.count
}

func (a *assembler) text(s string) int     { return a.constant(1, append(u2(len(s)), s...)) }
func (a *assembler) class(name string) int { return a.constant(7, u2(a.text(slashed(name)))) }

func (a *assembler) attribute(name string, content []byte) []byte {
	return append(u2(a.text(name), len(content)>>16, len(content)), content...)
}

func (a *assembler) method(m testMethod) []byte {
	var instructions, lines []byte
	for i, line := range m.code {
		lines = append(lines, u2(len(instructions), m.line+i)...)
		var op byte
		var member, descriptor string
		switch n, _ := fmt.Sscan(line, &op, &member, &descriptor); n {
		case 0:
			instructions = append(append(instructions, 19), u2(a.constant(8, u2(a.text(line))))...)
		case 1:
			instructions = append(instructions, op)
		default:
			owner := code.PackageOf(member)
			nameAndType := a.constant(12, u2(a.text(member[len(owner)+1:]), a.text(descriptor)))
			instructions = append(append(instructions, op), u2(a.constant(10, u2(a.class(owner), nameAndType)))...)
		}
	}
	body := bytes.Join([][]byte{u2(8, 8, 0, len(instructions)), instructions, u2(0, 1), a.attribute("LineNumberTable", append(u2(len(m.code)), lines...))}, nil)
	return append(u2(int(m.flags), a.text(m.name), a.text(cmp.Or(m.descriptor, "()V")), 1), a.attribute("Code", body)...)
}

func classFile(name, super string, methods ...testMethod) string {
	var a assembler
	rest := u2(int(code.Public), a.class(name), a.class(super), 0, 0, len(methods))
	for _, m := range methods {
		rest = append(rest, a.method(m)...)
	}
	return string(bytes.Join([][]byte{u2(0xcafe, 0xbabe, 0, 52, a.count+1), a.pool, rest, u2(0)}, nil))
}

// prints is a public method that passes a text to another.
func prints(name, text string, line int) testMethod {
	return testMethod{flags: code.Public, name: name, line: line, code: []string{text, "184 a.Out.print (Ljava/lang/String;)V", "177"}}
}

func jarOf(t *testing.T, files map[string]string) string {
	t.Helper()
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for name, content := range files {
		member, err := w.Create(name)
		if err == nil {
			_, err = member.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

// difference compares two jars, as the releases 1.0.0 and 1.0.1.
func difference(t *testing.T, before, after map[string]string) fixdiff.Difference {
	t.Helper()
	var jars [2]*archive
	for i, files := range []map[string]string{before, after} {
		file := filepath.Join(t.TempDir(), "a.jar")
		err := os.WriteFile(file, []byte(jarOf(t, files)), 0o600)
		if err == nil {
			jars[i], err = openArchive(file, fmt.Sprint("1.0.", i))
		}
		if err != nil {
			t.Fatal(err)
		}
		defer jars[i].close()
	}
	diff, err := compare(t.Context(), jars[0], jars[1])
	if err != nil {
		t.Fatal(err)
	}
	return diff
}

func spelled(symbols []fixdiff.Symbol) string {
	var words []string
	for _, s := range symbols {
		words = append(words, fmt.Sprint(s.Change, " ", s.Kind, " ", s.Name))
	}
	return strings.Join(words, ", ")
}
