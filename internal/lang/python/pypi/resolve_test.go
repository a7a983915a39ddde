package pypi

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// summary writes "a-1 b-2 ?c !a": resolved, then unresolved without and with a version.
func summary(t *testing.T, c *Client, req Request) string {
	t.Helper()
	resolved, unresolved, err := c.Resolve(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, r := range resolved {
		words = append(words, r.Name+"-"+r.Version)
	}
	for _, u := range unresolved {
		if u.Why == "" {
			t.Errorf("%s has no reason", u.Name)
		}
		words = append(words, map[bool]string{false: "?", true: "!"}[u.Pinned]+u.Name)
	}
	return strings.Join(words, " ")
}

func TestResolve(t *testing.T) {
	for name, c := range map[string]struct{ index, requirements, constraints, want string }{
		"newest, transitively": {"a-1, a-2: b<2, b-1: a, b-2", "a", "", "a-2 b-1"},
		"markers":              {`a-1: b; os_name=="nt" | c; python_version>="3.9", b-1, c-1`, "a", "", "a-1 c-1"},
		"an extra asked late":  {`a-1: c; extra=="x" | d; extra=="y", b-1: a[x], c-1, d-1`, "a|b", "", "a-1 b-1 c-1"},
		"constraints":          {"a-1: b, b-1, b-2, c-1", "a", "b<2|c==1", "a-1 b-1"},
		"pre-releases":         {"a-1, a-2rc1, b-1, b-2rc1, c-1b1", "a|b>=1a1|c", "", "a-1 b-2rc1 c-1b1"},
		"backtracking":         {"a-1: c<2, a-2: c>=2, b-1: c<2, c-1, c-2", "a|b", "", "a-1 b-1 c-1"},
		"back over an extra":   {`a-1: c>5; extra=="x", b-1: a, b-2: a[x], c-1`, "a|b", "", "a-1 b-1"},
		"back to fit a pin":    {"a-1: b, a-2: b>=2, b-1, b-2", "a|b==1", "", "a-1 b-1"},
		"pins in conflict":     {"a-1: b>=2, b-1: c, b-2, c-1", "a==1|b==1", "", "a-1 b-1 c-1"},
		"nothing fits a pin":   {"a-1: b>=2, a-2: b>=2, b-1, b-2", "a|b==1", "", "a-2 b-1"},
		"a conflict":           {"a-1: c<2 | d, b-1: c>=2, c-1, c-2, d-1", "a|b", "", "a-1 b-1 d-1 ?c"},
		"unknown names":        {"a-1: x | b, b-1", "a|y==1|z", "", "a-1 b-1 y-1 ?x !y ?z"},
		"no such version":      {"a-1, b-1", "a>1|b", "", "b-1 ?a"},
		"a URL":                {"a-1: b, b-1", "a|b @ file:///b", "", "a-1 ?b"},
		"bad metadata":         {"a-1: ??? | b, b-1", "a", "", "a-1 b-1 !a"},
		"another platform":     {"a-1, b-1", `a==1; os_name=="nt"|b; os_name=="nt"`, "", "a-1 ?b"},
		"two pins":             {"a-1, a-2", "a==1|a==2", "", "a-1 a-2 !a"},
	} {
		t.Run(name, func(t *testing.T) {
			newIndex(t).publish(strings.Split(c.index, ", ")...)
			split := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return r == '|' }) }
			req := Request{Requirements: parseAll(t, split(c.requirements)), Constraints: parseAll(t, split(c.constraints))}
			if got := summary(t, newClient(t, Config{}), req); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestResolveSkipsWhatWouldNotInstall(t *testing.T) {
	index := newIndex(t)
	index.publish("a-1", "a-2", "a-4", "b-1: a==4")
	index.wheel("a-3-cp38-cp38-win32.whl")
	index.files["old-1"+pure] = zipOf("old-1.dist-info/METADATA", "Name: old\nVersion: 1\nRequires-Python: <3.9\n")
	index.fields["a-2"+pure] = map[string]any{"requires-python": ">=3.10"}
	index.fields["a-4"+pure] = map[string]any{"yanked": "broken"}
	c := newClient(t, Config{})
	for _, test := range [][3]string{{"a", "", "a-2"}, {"a", "3.9", "a-1"}, {"b", "", "a-4 b-1"}, {"a old==1", "", "a-1 old-1"}} {
		if got := summary(t, c, Request{Requirements: parseAll(t, strings.Fields(test[0])), Python: test[1]}); got != test[2] {
			t.Errorf("%v: got %s", test, got)
		}
	}
}

// Each release of a needs its own c, and b, in all its releases, needs an old one.
func TestResolveLockstepReleases(t *testing.T) {
	index := newIndex(t)
	for i := 1; i <= 40; i++ {
		index.publish(fmt.Sprintf("a-%d: c==%d", i, i), fmt.Sprintf("b-%d: c<=3", i), fmt.Sprintf("c-%d", i))
	}
	c := newClient(t, Config{})
	for _, order := range [][]string{{"a", "b"}, {"b", "a"}} {
		if got := summary(t, c, Request{Requirements: parseAll(t, order)}); got != "a-3 b-40 c-3" {
			t.Errorf("%v: got %s", order, got)
		}
	}
}

func TestWarmResolveOfPinsNeedsNoIndex(t *testing.T) {
	index, dir := newIndex(t), t.TempDir()
	index.publish("a-1: b", "b-1", "b-2")
	req := Request{Requirements: parseAll(t, []string{"a==1", "b==1"})}
	summary(t, newClient(t, Config{CacheDir: dir}), req)
	if err := os.RemoveAll(filepath.Join(dir, cacheFormat, "listings")); err != nil {
		t.Fatal(err)
	}
	index.served()
	resolved, unresolved, err := newClient(t, Config{CacheDir: dir}).Resolve(t.Context(), req)
	if got := fmt.Sprint(resolved, unresolved, err, index.served()); got != "[{a 1 []} {b 1 [a]}] [] <nil> []" {
		t.Error(got)
	}
}

func TestMetadataWithoutTheWholeWheel(t *testing.T) {
	index := newIndex(t)
	index.publish("b-1")
	for _, name := range []string{"a", "c"} {
		metadata := "Name: " + name + "\nVersion: 1\nRequires-Dist: b\n"
		index.files[name+"-1"+pure] = zipOf(name+"-1.dist-info/METADATA", metadata, "big.so", strings.Repeat("x", 2<<20))
		index.files[name+"-1"+pure+".metadata"] = []byte(metadata)
	}
	index.fields["c-1"+pure] = map[string]any{"core-metadata": true}
	if got := summary(t, newClient(t, Config{}), Request{Requirements: parseAll(t, []string{"a", "c"})}); got != "a-1 b-1 c-1" {
		t.Error(got)
	}
	requests := index.served()
	if slices.Contains(requests, "/files/a-1"+pure) || slices.Contains(requests, "/files/c-1"+pure) || !slices.Contains(requests, "/files/c-1"+pure+".metadata") {
		t.Errorf("requests: %v", requests)
	}
}
