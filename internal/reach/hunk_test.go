package reach

import (
	"slices"
	"testing"
)

func TestTheLikeliestHunksComeFirst(t *testing.T) {
	hunks := []Hunk{{}, {Symbol: "m.comment"}, {Symbol: "m.other"}, {Symbol: "m.check"}, {Symbol: "m.Loader.load", Text: "+check(x)\n"}}
	var got []string
	for _, h := range RankHunks(hunks, []string{"m.Loader"}, []string{"m.other", "m.check", "m.Loader.load"}) {
		got = append(got, h.Symbol)
	}
	if want := []string{"m.Loader.load", "m.check", "m.other", "", "m.comment"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
