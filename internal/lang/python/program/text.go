package program

import (
	"bytes"
	"compress/bzip2"
	"compress/zlib"
	"io"
	"regexp"
	"slices"
	"strings"
)

// Text is all that is known of code that cannot be summarised: the names in it.
type Text struct {
	// Names are its identifiers and dotted paths, sorted.
	Names []string
	// Packed holds its long runs of letters. Some compilers store strings end
	// to end, so that a name can only be searched for.
	Packed string
	// Sealed is set for native code that uses no function able to import a module.
	Sealed bool
	// Listed is set for Cython's output when its table of strings was found. That
	// holds every name that the code uses.
	Listed bool
}

// Mentions reports whether the code could hold name.
func (t *Text) Mentions(name string) bool {
	_, found := slices.BinarySearch(t.Names, name)
	return found || strings.Contains(t.Packed, name)
}

// HasPart is [Text.Mentions] for a name that may also be a part of a dotted one.
func (t *Text) HasPart(name string) bool {
	return t.Mentions(name) || slices.ContainsFunc(t.Names, func(dotted string) bool { return strings.Contains("."+dotted+".", "."+name+".") })
}

var dottedName = regexp.MustCompile(`[\pL_][\pL\pN_]*(?:\.[\pL_][\pL\pN_]*)*`)

func sourceText(source []byte) *Text {
	names := dottedName.FindAllString(string(source), -1)
	slices.Sort(names)
	return &Text{Names: slices.Compact(names)}
}

// objectMagics start ELF, PE and Mach-O files.
var objectMagics = []string{"\x7fELF", "MZ", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}

func isObjectFile(data []byte) bool {
	return slices.ContainsFunc(objectMagics, func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }) && bytes.IndexByte(data, 0) >= 0
}

// native reads the strings of a compiled module.
func native(_ string, data []byte) *Code {
	var found runs
	found.scan(data)
	holds := func(markers ...string) bool {
		return slices.ContainsFunc(markers, func(marker string) bool { return bytes.Contains(data, []byte(marker)) })
	}
	cython := holds("__pyx", "cython_runtime")
	if cython {
		found.scan(inflate(data))
	}
	slices.Sort(found.names)
	text := &Text{Names: slices.Compact(found.names), Packed: found.packed.String()}
	if !isObjectFile(data) || !holds("PyInit") {
		// Nothing is known of where its strings end.
		text.Packed = string(data)
		return &Code{Text: text, Problem: "is compiled code of an unknown form"}
	}
	text.Sealed = !holds("PyImport_", "PyRun_", "__import__")
	// Cython puts __test__ in every module's table.
	text.Listed = cython && text.Mentions("__test__")
	return &Code{Text: text, Problem: ProblemNative}
}

// ProblemNative is the Problem of a well-formed native extension.
const ProblemNative = "is native code"

// Runs of name characters up to maxChance long are often chance, and those longer
// than maxName are several strings end to end. A file of up to maxSmall bytes has few
// chances, and may have too few strings for a table.
const (
	maxChance = 3
	maxName   = 40
	maxSmall  = 256 << 10
)

type runs struct {
	names  []string
	packed strings.Builder
}

func (r *runs) scan(data []byte) {
	start := 0
	for end := 0; end <= len(data); end++ {
		if end < len(data) && isNameByte[data[end]] {
			continue
		}
		if run := data[start:end]; len(run) > maxName {
			r.packed.Write(run)
			r.packed.WriteByte('\n')
		} else if len(run) > 1 && isName(data[:start], run, data[end:]) {
			r.names = append(r.names, string(run))
		}
		start = end + 1
	}
}

// isName reports whether a run of name characters is a string of its own, and not
// a word of a message or a chance in machine code.
func isName(before, run, after []byte) bool {
	if len(before) == 0 || len(after) == 0 ||
		bytes.HasSuffix(before, []byte("import ")) || bytes.HasSuffix(before, []byte("from ")) && bytes.HasPrefix(after, []byte(" import ")) {
		return true
	}
	previous, next := before[len(before)-1], after[0]
	if len(run) <= maxChance {
		return previous == 0 && next == 0 && (len(before)+len(after) <= maxSmall || isAmongText(before, after))
	}
	return previous != ' ' && next != ' '
}

// isAmongText reports whether a string has another on either side, as it does in a
// table of strings.
func isAmongText(before, after []byte) bool {
	const letters = 4
	before, after = bytes.TrimRight(before[max(len(before)-64, 0):], "\x00"), bytes.TrimLeft(after[:min(len(after), 64)], "\x00")
	isText := func(part []byte) bool {
		return len(part) == letters && !slices.ContainsFunc(part, func(c byte) bool { return c < ' ' || c > '~' })
	}
	return isText(before[max(len(before)-letters, 0):]) || isText(after[:min(len(after), letters)])
}

var isNameByte = func() (table [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_." {
		table[c] = true
	}
	return table
}()

// maxInflated bounds the string tables read out of one file.
const maxInflated = 16 << 20

// inflate returns the compressed string tables that Cython builds in.
func inflate(data []byte) []byte {
	var out bytes.Buffer
	for _, magic := range []string{"\x78\xda", "BZh91AY&SY"} {
		for rest := data; out.Len() < maxInflated; rest = rest[1:] {
			at := bytes.Index(rest, []byte(magic))
			if at < 0 {
				break
			}
			rest = rest[at:]
			stream := bzip2.NewReader(bytes.NewReader(rest))
			if len(magic) == 2 {
				var err error
				if stream, err = zlib.NewReader(bytes.NewReader(rest)); err != nil {
					continue
				}
			}
			// Most matches are chance, and end in an error after a few bytes.
			_, _ = io.CopyN(&out, stream, int64(maxInflated-out.Len()))
			out.WriteByte(0)
		}
	}
	return out.Bytes()
}
