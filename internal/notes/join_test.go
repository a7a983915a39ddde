package notes

import (
	"slices"
	"testing"
)

func TestJoinKeepsTheCautiousTriggersAndPlatform(t *testing.T) {
	narrow := Note{Triggers: []string{"dump", "load"}, Platform: Windows}
	for name, test := range map[string]struct{ other, want Note }{
		"neither":       {Note{}, Note{}},
		"only triggers": {Note{Triggers: []string{"load", "read"}}, Note{Triggers: []string{"dump", "load", "read"}}},
		"only platform": {Note{Platform: Windows}, Note{Platform: Windows}},
		"both":          {narrow, narrow},
	} {
		for _, got := range []Note{join(narrow, test.other), join(test.other, narrow)} {
			slices.Sort(got.Triggers)
			if !slices.Equal(got.Triggers, test.want.Triggers) || got.Platform != test.want.Platform {
				t.Errorf("%s: got triggers %v on platform %q", name, got.Triggers, got.Platform)
			}
		}
	}
}
