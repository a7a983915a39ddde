package llmtest

import (
	"cmp"
	"encoding/json"
	"hash/crc32"
	"maps"
	"net/http"
	"strings"
	"unicode"

	"salve/internal/llm"
)

// A Reply is what the server sends. To an embedding request, the zero Reply
// sends the WordVector of each text.
type Reply struct {
	Content      string
	Reasoning    string
	Calls        []llm.ToolCall
	FinishReason string // "": "stop"
	PromptTokens int    // 0: a plausible count

	Status int // 0: 200
	Header http.Header
	Body   string // sent as it is, in place of all the content above
	Hang   bool   // send nothing until the client gives up
}

// Say is a reply of plain text.
func Say(content string) Reply { return Reply{Content: content} }

// Call is a reply that calls one tool, with arguments in JSON.
func Call(tool, arguments string) Reply {
	return Reply{Calls: []llm.ToolCall{{ID: "call_1", Type: "function", Function: llm.FunctionCall{Name: tool, Arguments: arguments}}}}
}

// Fail is an error in OpenAI's shape. It allows a retry at once.
func Fail(status int, message string) Reply {
	body, _ := json.Marshal(object{"error": object{"message": message}})
	return Reply{Status: status, Body: string(body), Header: http.Header{"Retry-After": {"0"}}}
}

// WordVector embeds a text so that texts with words in common lie close.
func WordVector(text string) []float32 {
	vector := make([]float32, 256)
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		vector[crc32.ChecksumIEEE([]byte(word))%256]++
	}
	return vector
}

type object = map[string]any

func (r Reply) write(w http.ResponseWriter, req Request) {
	w.Header().Set("Content-Type", "application/json")
	maps.Copy(w.Header(), r.Header)
	w.WriteHeader(cmp.Or(r.Status, http.StatusOK))
	if r.Body != "" {
		_, _ = w.Write([]byte(r.Body))
		return
	}
	_ = json.NewEncoder(w).Encode(r.object(req))
}

func (r Reply) object(req Request) object {
	if req.Embeds() {
		var data []object
		for i, text := range req.Input {
			data = append(data, object{"index": i, "embedding": WordVector(text)})
		}
		return object{"data": data}
	}
	return object{
		"choices": []object{{
			"finish_reason": cmp.Or(r.FinishReason, "stop"),
			"message":       object{"role": llm.Assistant, "content": r.Content, "reasoning_content": r.Reasoning, "tool_calls": r.Calls},
		}},
		"usage": object{
			"prompt_tokens":     cmp.Or(r.PromptTokens, len(req.Fields["messages"])/3),
			"completion_tokens": 1 + len(r.Content)/3,
		},
	}
}
