package agent

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
)

// An argumentList is a call's arguments as the model wrote them. The values
// have the types that encoding/json gives.
type argumentList struct {
	positional []any
	named      map[string]any
}

// A scanner reads JSON and Python literals. It evaluates nothing.
type scanner struct {
	rest  string
	depth int
}

const deepestNesting = 32

// parseArguments reads a whole text as the inside of a call's brackets.
func parseArguments(text string) (argumentList, error) {
	s := scanner{rest: text + "\n)"}
	list, err := s.arguments()
	if err == nil && s.rest != "" {
		err = s.expected("the end of the arguments")
	}
	return list, err
}

// arguments reads up to and including the closing bracket. An object among
// the positionals gives keywords, since no parameter takes an object.
func (s *scanner) arguments() (argumentList, error) {
	list := argumentList{named: map[string]any{}}
	err := s.sequence(")", func() error {
		name, isNamed := s.keyword()
		if !isNamed {
			s.take("**")
		}
		value, err := s.value()
		if err != nil {
			return err
		}
		named, isObject := value.(map[string]any)
		if isNamed {
			named = map[string]any{name: value}
		} else if !isObject {
			list.positional = append(list.positional, value)
		}
		for name, value := range named {
			if _, repeated := list.named[name]; repeated {
				return errors.New("an argument is given twice")
			}
			list.named[name] = value
		}
		return nil
	})
	return list, err
}

// keyword reads `name=` or `name:`, if that comes next.
func (s *scanner) keyword() (string, bool) {
	ahead := *s
	name := ahead.name()
	if name == "" || !ahead.take("=") && !ahead.take(":") {
		return "", false
	}
	*s = ahead
	return name, true
}

// sequence reads items separated by commas, and then the closing bracket.
func (s *scanner) sequence(closing string, item func() error) error {
	if s.depth++; s.depth > deepestNesting {
		return errors.New("the value is nested too deeply")
	}
	defer func() { s.depth-- }()
	for !s.take(closing) {
		if err := item(); err != nil {
			return err
		}
		if !s.take(",") && !strings.HasPrefix(s.rest, closing) {
			return s.expected("a comma or " + closing)
		}
	}
	return nil
}

func (s *scanner) value() (any, error) {
	switch {
	case s.take("{"):
		return s.object()
	case s.take("["):
		list := []any{}
		err := s.sequence("]", func() error {
			item, err := s.value()
			list = append(list, item)
			return err
		})
		return list, err
	case s.atString():
		return s.string()
	}
	start := *s
	token := s.span(func(c byte) bool { return isNameByte(c) || c == '.' || c == '-' || c == '+' })
	switch token {
	case "true", "True":
		return true, nil
	case "false", "False":
		return false, nil
	case "null", "None":
		return nil, nil
	}
	if n, err := strconv.ParseFloat(token, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
		return n, nil
	}
	return nil, start.expected("a quoted string, a number, true, false or null")
}

// object reads what follows an opening brace.
func (s *scanner) object() (map[string]any, error) {
	object := map[string]any{}
	err := s.sequence("}", func() (err error) {
		key, bare := s.keyword()
		if !bare {
			if !s.atString() {
				return s.expected("a key")
			}
			if key, err = s.string(); err != nil {
				return err
			}
			if !s.take(":") {
				return s.expected("a colon")
			}
		}
		object[key], err = s.value()
		return err
	})
	return object, err
}

func (s *scanner) atString() bool {
	s.skipSpace()
	text := strings.TrimPrefix(s.rest, "r")
	return strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'")
}

// string reads a string that atString has found.
func (s *scanner) string() (string, error) {
	raw := s.take("r")
	quote := s.rest[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s.rest, triple) {
		quote = triple
	}
	s.rest = s.rest[len(quote):]
	var text strings.Builder
	for s.rest != "" {
		if rest, closed := strings.CutPrefix(s.rest, quote); closed {
			s.rest = rest
			return text.String(), nil
		}
		piece, size := s.rest[:1], 1
		if piece == `\` && len(s.rest) > 1 {
			if piece, size = s.rest[:2], 2; !raw {
				piece, size = unescape(s.rest)
			}
		}
		text.WriteString(piece)
		s.rest = s.rest[size:]
	}
	return "", errors.New("a string has no closing quote")
}

// unescape reads the escape at the start of text. An unknown one stays as it
// is, as in Python. So does \b: a model means a word boundary by it.
func unescape(text string) (piece string, size int) {
	if i := strings.IndexByte(`nrtf"'\/`, text[1]); i >= 0 {
		return "\n\r\t\f\"'\\/"[i : i+1], 2
	}
	first, ok := codeUnit(text)
	if !ok {
		return text[:2], 2
	}
	if second, ok := codeUnit(text[6:]); ok && utf16.IsSurrogate(first) {
		return string(utf16.DecodeRune(first, second)), 12
	}
	return string(first), 6
}

func codeUnit(text string) (rune, bool) {
	if len(text) < 6 || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	n, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(n), err == nil
}

func (s *scanner) name() string { return s.span(isNameByte) }

func isNameByte(c byte) bool {
	return c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

func (s *scanner) span(belongs func(byte) bool) string {
	s.skipSpace()
	n := 0
	for n < len(s.rest) && belongs(s.rest[n]) {
		n++
	}
	token := s.rest[:n]
	s.rest = s.rest[n:]
	return token
}

func (s *scanner) take(token string) (found bool) {
	s.skipSpace()
	s.rest, found = strings.CutPrefix(s.rest, token)
	return found
}

func (s *scanner) skipSpace() { s.rest = strings.TrimLeft(s.rest, " \t\r\n") }

func (s *scanner) expected(what string) error {
	return fmt.Errorf("expected %s at %.20q", what, s.rest)
}

// findObjects returns the outermost objects in a text, whatever surrounds
// them. It gives up after a number of false starts, to stay linear.
func findObjects(text string) []map[string]any {
	var objects []map[string]any
	for failures := 0; failures < 64; {
		_, after, found := strings.Cut(text, "{")
		if !found {
			break
		}
		s := scanner{rest: after}
		if object, err := s.object(); err == nil {
			objects = append(objects, object)
		} else {
			failures++
		}
		// After a failure too: a part of a broken object is not an object of its own.
		text = s.rest
	}
	return objects
}
