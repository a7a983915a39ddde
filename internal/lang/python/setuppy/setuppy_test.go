package setuppy

import (
	"fmt"
	"testing"
)

func TestArguments(t *testing.T) {
	for script, want := range map[string]string{
		`setup(requires=["a", "b" "c"])`:                            "[a bc] true",
		`setup(**{"requires": ("a",)})`:                             "[a] true",
		`kw["requires"] = ["a"]`:                                    "[a] true",
		"R: list = ['a']\nsetup(requires=R, tests=R + ['t'])":       "[a] true",
		"print 'old'\nsetup(requires=[u'a'])  # requires=['b']":     "[a] true",
		`setup(requires=["a", b, "c"])`:                             "[a] false",
		`setup(requires=["a"] + more)`:                              "[a] false",
		`setup(requires=["a"] if x else ["b"])`:                     "[a] false",
		`kw["requires"].append("a")`:                                "[] false",
		`kw.setdefault("requires", ["a"])`:                          "[] false",
		"R = ['a']\nR += ['b']\nsetup(requires=R)":                  "[] false",
		"R = ['a']\nextend(R)\nsetup(requires=R)":                   "[] false",
		"R = ['a']\nif x:\n R = ['b']\nsetup(requires=R)":           "[] false",
		"R = ['a']\nfrom other import R\nsetup(requires=R)":         "[] false",
		"R = ['a']\nS = R\nS.append('b')\nsetup(requires=R)":        "[] false",
		"R = S = ['a']\nS.append('b')\nsetup(requires=R)":           "[] false",
		"R = ['a']\ndef build(R):\n setup(requires=R)\nbuild(more)": "[] false",
	} {
		s, err := Parse([]byte(script))
		arguments := s.Arguments("requires")
		if err != nil || len(arguments) != 1 {
			t.Fatalf("%q: got %v, %v", script, arguments, err)
		}
		items, complete := Strings(arguments[0].Value)
		var texts []string
		for _, item := range items {
			texts = append(texts, item.Text)
		}
		if got := fmt.Sprint(texts, complete); got != want {
			t.Errorf("%q: got %s, want %s", script, got, want)
		}
	}
}

// A node of any kind can have the keyword as its text.
func TestOddPlacesOfAKeyword(t *testing.T) {
	s, err := Parse([]byte("import requires\nclass requires: pass\nrequires: int\nglobal requires\n'requires'\ndef f(requires): return requires\n"))
	if err != nil || len(s.Arguments("requires"))+len(s.Assignments("requires"))+len(s.Calls("requires")) > 0 || !s.MayChange("requires") {
		t.Errorf("got %v, %v", s.Arguments("requires"), err)
	}
}
