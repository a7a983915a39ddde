package syntax

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// decode returns a file's text in UTF-8 with "\n" line ends.
func decode(source []byte) (string, error) {
	if len(source) > MaxSize {
		return "", &Error{1, fmt.Sprintf("the file has %d bytes, and the limit is %d", len(source), MaxSize)}
	}
	text := string(bytes.TrimPrefix(source, []byte("\uFEFF")))
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}
	if at := strings.IndexByte(text, 0); at >= 0 {
		return "", &Error{1 + strings.Count(text[:at], "\n"), "the file has a null byte"}
	}
	name, line := declaredEncoding(text)
	from, known := encodingNamed(name)
	if !known {
		// Under a codec such as utf-7, what looks like a comment can be code.
		return "", &Error{line, fmt.Sprintf("the encoding %.40q is not supported", name)}
	}
	if from != nil {
		// These decoders replace what they cannot read, and never fail.
		text, _ = from.NewDecoder().String(text)
	}
	return text, nil
}

var cookie = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`coding[:=][ \t]*([-\w.]+)`) })

// declaredEncoding finds the comment of PEP 263.
func declaredEncoding(text string) (name string, line int) {
	for line = 1; line <= 2; line++ {
		var first string
		first, text, _ = strings.Cut(text, "\n")
		first = strings.TrimLeft(first, " \t\f")
		if first != "" && first[0] != '#' {
			break
		}
		if strings.Contains(first, "coding") {
			if match := cookie().FindStringSubmatch(first); match != nil {
				return match[1], line
			}
		}
	}
	return "", 0
}

// encodingNamed looks up a codec by Python's name for it. UTF-8 is nil.
func encodingNamed(name string) (from encoding.Encoding, known bool) {
	name = squash(name)
	for _, emacs := range []string{"unix", "dos", "mac"} {
		name = strings.TrimSuffix(name, emacs)
	}
	switch name {
	case "", "utf8", "utf8sig", "utf", "u8", "cp65001", "ascii", "usascii":
		return nil, true
	case "latin1", "latin", "l1", "isolatin1":
		return charmap.ISO8859_1, true
	case "latin2":
		return charmap.ISO8859_2, true
	case "latin9":
		return charmap.ISO8859_15, true
	case "macroman":
		return charmap.Macintosh, true
	case "shiftjis", "sjis", "cp932", "ms932":
		return japanese.ShiftJIS, true
	case "eucjp", "ujis":
		return japanese.EUCJP, true
	case "euckr", "cp949":
		return korean.EUCKR, true
	case "gbk", "gb2312", "cp936", "euccn", "gb18030":
		return simplifiedchinese.GB18030, true
	case "big5", "cp950":
		return traditionalchinese.Big5, true
	}
	number := strings.TrimPrefix(name, "cp")
	for _, candidate := range charmap.All {
		switch squash(fmt.Sprint(candidate)) {
		case name, "windows" + number, "ibmcodepage" + number:
			return candidate, true
		}
	}
	return nil, false
}

func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}
