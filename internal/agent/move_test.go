package agent

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func isRead(name string) bool { return name == "read" }

// moves maps a reply to what it amounts to, as describe words it.
var moves = map[string]string{
	`Action: read("a")`: `{"lines":1,"path":"a"}`,
	"**Thought:** hm\r\n**Action:** `read('a', 2)`\r\n":             `{"lines":2,"path":"a"}`,
	"**Action**: read(path='a', loud=True,)":                        `{"lines":1,"loud":true,"path":"a"}`,
	"### Action\n```python\nread('a', lines=None)\n```":             `{"lines":1,"path":"a"}`,
	"action 2: read({\n  \"path\": \"a\",\n  \"lines\": \"3\"\n})":  `{"lines":3,"path":"a"}`,
	`Thought: look. Action: read("a", {"lines": 2}, loud="true")`:   `{"lines":2,"loud":true,"path":"a"}`,
	"Action: read\nAction Input: {\"path\": \"a\"}":                 `{"lines":1,"path":"a"}`,
	`Action: read {"path": "a"}`:                                    `{"lines":1,"path":"a"}`,
	`Action: {"action": "read", "action_input": {"path": "a"}}`:     `{"lines":1,"path":"a"}`,
	`Action: read("load\(x, 'y'\)\b")`:                              `{"lines":1,"path":"load\\(x, 'y'\\)\\b"}`,
	`Action: read(r'\n')`:                                           `{"lines":1,"path":"\\n"}`,
	`Action: read("""a "b" \u00e9\ud83d\ude00""")`:                  `{"lines":1,"path":"a \"b\" é😀"}`,
	`Action: read(" Observation: x")`:                               `{"lines":1,"path":" Observation: x"}`,
	"Action: read('a')\nAction: read('b')\nFinal Answer: {\"a\":1}": `{"lines":1,"path":"a"}`,

	`Action: read(open("x").read())`:            "error",
	`Action: read("a" + "b")`:                   "error",
	`Action: read(f"{x}")`:                      "error",
	`Action: read("a", path="b")`:               "error",
	`Action: read("a", 1.5)`:                    "error",
	`Action: read("a", 1e30)`:                   "error",
	`Action: read("a", size=1)`:                 "error",
	`Action: read("a", 1, true, 2)`:             "error",
	`Action: read("a`:                           "error",
	`Action: read`:                              "error",
	"Action: read(" + strings.Repeat("[", 1000): "error",

	"**Final Answer:**\n```json\n{\n\"a\": \"}\"\n}\n```": `answer {"a":"}"}`,
	"Action: None\nFINAL ANSWER: {a: 1}":                  `answer {"a":1}`,
	`Final Answer: {"a":1} Observation: {"a":2}`:          `answer {"a":1}`,
	`{"a": "my Observation: next Action: read(1)"}`:       `answer {"a":"my Observation: next Action: read(1)"}`,
	`Final Answer: {"a": oops, "b": 1}`:                   "answer",
	"Final Answer: yes":                                   "answer",

	"":                         "nothing",
	"Recommended Action: none": "nothing",
	"Observation: fine\nFinal Answer: {\"a\":1}":         "nothing",
	`Thought: x Observation: fine Final Answer: {"a":1}`: "nothing",
}

func describe(m move) string {
	switch {
	case m.final && len(m.answers) > 0:
		return "answer " + string(m.answers[0])
	case m.final:
		return "answer"
	case len(m.calls) == 0:
		return "nothing"
	}
	args, err := read.bind(m.calls[0].args)
	if err != nil || m.calls[0].err != nil {
		return "error"
	}
	return string(toJSON(args))
}

func TestParseMove(t *testing.T) {
	for reply, want := range moves {
		if got := describe(parseMove(reply, isRead)); got != want {
			t.Errorf("%.80q: got %s, want %s", reply, got, want)
		}
	}
}

func FuzzParseMove(f *testing.F) {
	for reply := range moves {
		f.Add(reply)
	}
	f.Add(`<function=read><parameter=path>a</parameter>[TOOL_CALLS]read{}`)
	f.Fuzz(func(t *testing.T, reply string) {
		m := parseMove(reply, isRead)
		if !strings.Contains(reply, m.text) || len(m.calls) > 0 && len(m.answers) > 0 {
			t.Errorf("got %+v", m)
		}
		for _, answer := range m.answers {
			if !json.Valid(answer) {
				t.Errorf("the answer %q is not JSON", answer)
			}
		}
		// An invented observation hides all that follows it.
		invented := parseMove("Thought: hm\nObservation: "+reply, isRead)
		if describe(invented) != "nothing" || invented.text != "Thought: hm" {
			t.Errorf("used an invention: %+v", invented)
		}
	})
}

func FuzzParseArguments(f *testing.F) {
	for _, seed := range []string{`"a", 2, loud=True`, `{"path": "a\n\u00e9", "x": [1.5e3, null, {}]}`, `r'\'', **{'a': """b"""}`, `"\ud83d\u`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		list, err := parseArguments(text)
		if err != nil {
			return
		}
		// What was read survives being written as JSON and read again, by either parser.
		encoded := toJSON(list.named)
		var want map[string]any
		if err := json.Unmarshal(encoded, &want); err != nil {
			t.Fatal(err)
		}
		again, err := parseArguments(string(encoded))
		if comparable := !strings.Contains(string(encoded), `\b`) && len(text) < 2*deepestNesting; comparable && (err != nil || !reflect.DeepEqual(again.named, want)) {
			t.Errorf("%s came back as %v, %v", encoded, again.named, err)
		}
	})
}

func TestToolSchemaAndCall(t *testing.T) {
	want := `{"properties":{"lines":{"type":"integer","default":1},"loud":{"type":"boolean"},"path":{"type":"string"}},"required":["path"],"type":"object"}`
	if got := string(read.Schema()); got != want {
		t.Errorf("got %s", got)
	}
	if got, err := read.Call(t.Context(), json.RawMessage(`{"path":"a","lines":2,"loud":true}`)); got != "TEXT OF A\nTEXT OF A\n" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []string{``, `null`, `[]`, `{"path":[]}`, `{"path":"a","other":1}`} {
		if _, err := read.Call(t.Context(), json.RawMessage(bad)); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
