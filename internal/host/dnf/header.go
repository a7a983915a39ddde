package dnf

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// The types of a header's values.
const (
	typeInt32   = 4
	typeString  = 6
	typeBinary  = 7
	typeStrings = 8
)

const (
	headerMagic     = "\x8e\xad\xe8\x01\x00\x00\x00\x00"
	signatureRegion = 62
	entrySize       = 16
	leadSize        = 96
)

// signatureTags are the signature header's entries, in the order in which
// save.sh queries them: DSA, RSA, SHA-1, SHA-256, size and MD5, and with rpm 6
// also OpenPGP and SHA3-256.
var signatureTags = []struct{ tag, kind uint32 }{
	{267, typeBinary}, {268, typeBinary}, {269, typeString}, {273, typeString}, {1000, typeInt32}, {1004, typeBinary},
	{278, typeStrings}, {279, typeString},
}

const (
	sha256Field = 4
	// tagsBeforeRPM6 is how many of the signatureTags every release knows.
	tagsBeforeRPM6 = 6
)

var errDamaged = errors.New("it is missing or damaged")

// headerOnlyPackage returns a package file with no payload, from what the
// database keeps of an installed package: the header as its vendor signed it,
// in hexadecimal, and then the signatureTags.
func headerOnlyPackage(fields []string) ([]byte, error) {
	if len(fields) != 1+tagsBeforeRPM6 && len(fields) != 1+len(signatureTags) {
		return nil, errDamaged
	}
	region, err := hex.DecodeString(fields[0])
	if err != nil {
		return nil, errDamaged
	}
	header := append([]byte(headerMagic), region...)
	if sum := sha256.Sum256(header); fields[sha256Field] != "(none)" && fields[sha256Field] != hex.EncodeToString(sum[:]) {
		return nil, errDamaged
	}
	signature, err := signatureHeader(fields[1:])
	if err != nil {
		return nil, errDamaged
	}
	// Of the lead, rpm reads the magic, the version and the kind of signature.
	lead := make([]byte, leadSize)
	copy(lead, "\xed\xab\xee\xdb\x03")
	lead[79] = 5
	return slices.Concat(lead, signature, header), nil
}

func signatureHeader(values []string) ([]byte, error) {
	var index, data []byte
	// The entries of a header are in the order of their tags.
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(signatureTags[a].tag, signatureTags[b].tag) })
	for _, i := range order {
		text := values[i]
		if text == "(none)" {
			continue
		}
		value, count := append([]byte(text), 0), 1
		switch signatureTags[i].kind {
		case typeBinary:
			var err error
			if value, err = hex.DecodeString(text); err != nil {
				return nil, err
			}
			count = len(value)
		case typeStrings:
			value, count = []byte(strings.ReplaceAll(text, ",", "\x00")), strings.Count(text, ",")
		case typeInt32:
			n, err := strconv.ParseUint(text, 10, 32)
			if err != nil {
				return nil, err
			}
			data, value = pad(data, 4), words(uint32(n))
		}
		index = append(index, words(signatureTags[i].tag, signatureTags[i].kind, uint32(len(data)), uint32(count))...)
		data = append(data, value...)
	}
	// The region's entry points to a trailer, which points back over the index.
	index = append(words(signatureRegion, typeBinary, uint32(len(data)), entrySize), index...)
	data = append(data, words(signatureRegion, typeBinary, -uint32(len(index)), entrySize)...)
	return pad(slices.Concat([]byte(headerMagic), words(uint32(len(index)/entrySize), uint32(len(data))), index, data), 8), nil
}

func words(values ...uint32) []byte {
	var b []byte
	for _, v := range values {
		b = binary.BigEndian.AppendUint32(b, v)
	}
	return b
}

func pad(b []byte, to int) []byte { return append(b, make([]byte, (to-len(b)%to)%to)...) }
