// Package memory keeps tips: what got an item past a failure, when that applies,
// and why it works. It ranks them for a new failure and retires those that fail.
package memory

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
)

// A Lesson is the part of a tip that is written once, and can be exported.
type Lesson struct {
	Skill string     `json:"skill"`
	Text  string     `json:"text"`
	When  Conditions `json:"when"`
	// Mechanism is why the actions work.
	Mechanism string `json:"mechanism"`
	// Strategy names the approach. If the skill has one of that name, its actions
	// are fitted to a new failure in place of Actions.
	Strategy string   `json:"strategy,omitempty"`
	Actions  []Action `json:"actions"`
}

// Conditions describe a failure. In a tip, one that is empty matches any.
type Conditions struct {
	Cause    string `json:"cause,omitempty"`
	Category string `json:"category,omitempty"`
	// Items are the keys of the items that failed.
	Items    []string          `json:"items,omitempty"`
	Packages []string          `json:"packages,omitempty"`
	Facts    map[string]string `json:"facts,omitempty"`
	// Symptom is what the failure said.
	Symptom string `json:"symptom,omitempty"`
}

// An Action is a skill's typed action. A tip gives it no authority: it passes
// the same fence as any other.
type Action struct {
	Name  string            `json:"name"`
	Args  map[string]string `json:"args,omitempty"`
	Cause string            `json:"cause,omitempty"`
}

// A Tip is a lesson with its record.
type Tip struct {
	ID string `json:"id"`
	Lesson
	Created time.Time `json:"created"`
	Credit
	ByCategory map[string]Credit `json:"by_category"`
	// Retired is when the tip went out of use, and Reason is why.
	Retired *time.Time `json:"retired"`
	Reason  string     `json:"reason,omitempty"`
}

// Credit is a count of outcomes and their mean, from 0 to 1.
type Credit struct {
	Uses    int     `json:"uses"`
	Utility float64 `json:"utility"`
}

func (c Credit) plus(uses int, sum float64) Credit {
	return Credit{c.Uses + uses, (c.Utility*float64(c.Uses) + sum) / float64(c.Uses+uses)}
}

// A Score is the worth of an outcome: Value × Confidence.
type Score struct{ Value, Confidence float64 }

// The scores.
var (
	Applied     = Score{1, 1}
	NeedsReboot = Score{0.5, 0.8}
	Failed      = Score{0, 1}
)

// maxLessonBytes keeps one tip from crowding out a model's prompt.
const maxLessonBytes = 16 << 10

// Check says what a lesson lacks.
func (l Lesson) Check() error {
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	switch {
	case blank(l.Skill) || blank(l.Text):
		return errors.New("a tip needs a skill and a text")
	case blank(l.Mechanism):
		return errors.New("a tip needs a mechanism: why it works")
	case slices.ContainsFunc(l.Actions, func(a Action) bool { return blank(a.Name) }):
		return errors.New("each action of a tip needs a name")
	case len(encode(l)) > maxLessonBytes:
		return errors.New("a tip is at most 16 KiB")
	}
	return nil
}

// id is the same wherever and however often the lesson is learned.
func (l Lesson) id() string {
	sum := sha256.Sum256(encode([]any{l.duplicateKey(), l.When.Items, l.When.Packages}))
	return hex.EncodeToString(sum[:5])
}

// duplicateKey is the same for duplicates: the same cure for the same kind of failure.
func (l Lesson) duplicateKey() string {
	parts := []any{l.Skill, l.When.Cause}
	if len(l.Actions) == 0 {
		parts = append(parts, l.Strategy, l.Mechanism)
	}
	for _, a := range l.Actions {
		a.Cause = ""
		parts = append(parts, a)
	}
	return string(encode(parts))
}

// encode writes plain data, for which encoding cannot fail.
func encode(value any) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}
