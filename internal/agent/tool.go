package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Tool is something that the model may ask for.
type Tool struct {
	Name        string
	Description string
	Params      []Param // in positional order
	// Run gets valid arguments, and bounds its own output. Its error is shown
	// to the model, which may try again.
	Run func(context.Context, Args) (string, error)
}

// A Param is a parameter of a tool.
type Param struct {
	Name        string
	Type        Type
	Description string
	Required    bool
	Default     any // a string, int or bool, to match Type; nil: none
}

// A Type is a parameter's type, by its name in JSON Schema.
type Type string

// The types.
const (
	String  Type = "string"
	Integer Type = "integer"
	Boolean Type = "boolean"
)

// Args holds arguments by name, with defaults filled in. An absent argument
// reads as its type's zero.
type Args map[string]any

// String returns an argument of type String.
func (a Args) String(name string) string { v, _ := a[name].(string); return v }

// Int returns an argument of type Integer.
func (a Args) Int(name string) int { v, _ := a[name].(int); return v }

// Bool returns an argument of type Boolean.
func (a Args) Bool(name string) bool { v, _ := a[name].(bool); return v }

// Schema returns the JSON Schema of the tool's arguments.
func (t Tool) Schema() json.RawMessage {
	type property struct {
		Type        Type   `json:"type"`
		Description string `json:"description,omitempty"`
		Default     any    `json:"default,omitempty"`
	}
	properties, required := map[string]property{}, []string{}
	for _, p := range t.Params {
		properties[p.Name] = property{p.Type, p.Description, p.Default}
		if p.Required {
			required = append(required, p.Name)
		}
	}
	return toJSON(map[string]any{"type": "object", "properties": properties, "required": required})
}

// Call checks arguments given as a JSON object, and runs the tool.
func (t Tool) Call(ctx context.Context, arguments json.RawMessage) (string, error) {
	var given argumentList
	if len(arguments) > 0 && json.Unmarshal(arguments, &given.named) != nil {
		return "", fmt.Errorf("the arguments of %s must be a JSON object", t.Name)
	}
	args, err := t.bind(given)
	if err != nil {
		return "", err
	}
	return t.Run(ctx, args)
}

// signature shows the tool as a Python function, which models know best.
func (t Tool) signature() string {
	var params []string
	for _, p := range t.Params {
		switch {
		case p.Default != nil:
			params = append(params, p.Name+"="+string(toJSON(p.Default)))
		case p.Required:
			params = append(params, p.Name)
		default:
			params = append(params, p.Name+"=null")
		}
	}
	return t.Name + "(" + strings.Join(params, ", ") + ")"
}

// bind matches what the model wrote to the parameters.
func (t Tool) bind(given argumentList) (Args, error) {
	fail := func(format string, args ...any) (Args, error) {
		return nil, fmt.Errorf("%s; call it as %s", fmt.Sprintf(format, args...), t.signature())
	}
	if len(given.positional) > len(t.Params) {
		return fail("too many arguments")
	}
	for _, name := range slices.Sorted(maps.Keys(given.named)) {
		if !slices.ContainsFunc(t.Params, func(p Param) bool { return p.Name == name }) {
			return fail("there is no parameter %q", name)
		}
	}
	args := Args{}
	for i, p := range t.Params {
		value, named := given.named[p.Name]
		if i < len(given.positional) {
			if named {
				return fail("%s is given twice", p.Name)
			}
			value = given.positional[i]
		}
		switch {
		case value != nil:
			converted, ok := p.Type.convert(value)
			if !ok {
				return fail("%s must be of type %s", p.Name, p.Type)
			}
			args[p.Name] = converted
		case p.Required:
			return fail("%s is missing", p.Name)
		case p.Default != nil:
			args[p.Name] = p.Default
		}
	}
	return args, nil
}

// convert accepts a value whose meaning is plain, such as "3" for 3.
func (t Type) convert(value any) (any, bool) {
	var text string
	switch v := value.(type) {
	case string:
		text = v
	case float64:
		text = strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		text = strconv.FormatBool(v)
	default:
		return nil, false
	}
	switch t {
	case Integer:
		n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		return int(n), err == nil && n == math.Trunc(n) && math.Abs(n) <= math.MaxInt32
	case Boolean:
		b, err := strconv.ParseBool(strings.TrimSpace(text))
		return b, err == nil
	}
	return text, true
}

// toJSON encodes plain data, for which encoding cannot fail.
func toJSON(value any) json.RawMessage {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return json.RawMessage(strings.TrimSpace(out.String()))
}
