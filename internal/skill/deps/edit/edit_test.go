package edit

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestOnlyTheChangedCharactersChange(t *testing.T) {
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	rapid.Check(t, func(t *rapid.T) {
		encoder := encoding.ReplaceUnsupported(rapid.SampledFrom(encodings).Draw(t, "encoding").NewEncoder())
		around := rapid.StringMatching("[a#é😀 \t\r\n]{0,12}")
		before, after := "# "+around.Draw(t, "before"), around.Draw(t, "after")
		data, _ := encoder.Bytes([]byte(before + "x==1.0" + after))
		want, _ := encoder.Bytes([]byte(before + "x==10.2.3" + after))

		file := Open(data)
		at := strings.Index(file.Text, "1.0")
		if got := file.Apply(Change{at, at + 3, "10.2.3"}); !bytes.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestLinesKeepTheFilesLineEnd(t *testing.T) {
	file := Open([]byte("a\r\n  b \r\nc"))
	at := strings.Index(file.Text, "b")
	if got := file.Apply(file.WholeLines(at, at+1), Change{0, 0, "new\n"}); string(got) != "new\r\na\r\nc" || file.Line(at) != 2 {
		t.Errorf("got %q, with b on line %d", got, file.Line(at))
	}
}
