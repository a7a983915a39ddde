package scanreport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errTruncated = errors.New("it is cut short; check that the tool ran to its end, and generate it again")

// errShape is wrapped by the error for valid JSON with a value of the wrong type.
var errShape = errors.New("generate it again")

// Decode unmarshals one JSON document that a tool wrote. Its errors give the
// cause and the line in a user's terms.
func Decode(text []byte, value any) error {
	err := json.Unmarshal(text, value)
	line := func(offset int64) int { return bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) + 1 }
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		switch {
		case endsEarly(text):
			return errTruncated
		case strings.Contains(fault.Error(), "after top-level"):
			return fmt.Errorf("line %d: more follows the JSON document; keep one to a file, and nothing else", line(fault.Offset))
		}
		return fmt.Errorf("line %d: not valid JSON: %w", line(fault.Offset), fault)
	}
	if fault, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: %q cannot be of type %s; %w", line(fault.Offset), fault.Field, fault.Value, errShape)
	}
	return err
}

func endsEarly(text []byte) bool {
	err := json.NewDecoder(bytes.NewReader(bytes.TrimSpace(text))).Decode(new(json.RawMessage))
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

// syntaxOnly drops an error about a value's type.
func syntaxOnly(err error) error {
	if errors.Is(err, errShape) {
		return nil
	}
	return err
}
