package lockfile

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"salve/internal/vuln"
)

func addNamed(g *Graph, names ...string) {
	for i, name := range names {
		g.Add(name, vuln.Package{Name: name, Version: "1", Line: i + 1})
	}
}

func TestGraph(t *testing.T) {
	edges := strings.Fields("web>http http>url web>url test>shared test>mock http>shared stray>mock ring1>ring2 ring2>ring1 test>only web>absent")
	const want = "web false [], http false [web], url false [web], test true [], shared false [web http], mock false [stray], " +
		"stray false [], ring1 false [], ring2 false [ring1], only true [test]"
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		random.Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
		var g Graph
		for _, edge := range edges {
			parent, child, _ := strings.Cut(edge, ">")
			g.Link(parent, child)
		}
		g.Root("web")
		g.DevRoot("test")
		addNamed(&g, "web", "http", "url", "test", "shared", "mock", "stray", "ring1", "ring2", "only")
		var got []string
		for _, pkg := range g.Packages() {
			got = append(got, fmt.Sprintf("%s %v %v", pkg.Name, pkg.Dev, pkg.Via))
		}
		if got := strings.Join(got, ", "); got != want {
			t.Fatalf("with edges %v\ngot  %s\nwant %s", edges, got, want)
		}
	}
}

func TestGraphOnlyClearsStatedDev(t *testing.T) {
	g := Graph{DevStated: true}
	addNamed(&g, "prod", "unstated")
	g.Add("needed", vuln.Package{Name: "needed", Version: "1", Line: 3, Dev: true})
	g.Add("tool", vuln.Package{Name: "tool", Version: "1", Line: 4, Dev: true})
	g.Link("prod", "needed")
	g.DevRoot("unstated")
	for _, pkg := range g.Packages() {
		if pkg.Dev != (pkg.Name == "tool") {
			t.Errorf("%s: Dev = %v", pkg.Name, pkg.Dev)
		}
	}
}

func TestGraphMergesCopies(t *testing.T) {
	var g Graph
	g.Add("first", vuln.Package{Name: "a", Version: "1", File: "lock", Line: 1})
	g.Add("second", vuln.Package{Name: "a", Version: "1", File: "lock", Line: 9})
	g.DevRoot("first")
	g.Root("second")
	got := g.Packages()
	if len(got) != 1 || got[0].Dev || !slices.Equal(got[0].AlsoIn, []vuln.Location{{File: "lock", Line: 9}}) {
		t.Errorf("got %+v", got)
	}
}

func TestGraphBoundsLongChains(t *testing.T) {
	var g Graph
	for i := range 10_000 {
		g.Add(strconv.Itoa(i), vuln.Package{Name: strconv.Itoa(i), Version: "1", Line: i + 1})
		g.Link(strconv.Itoa(i), strconv.Itoa(i+1))
	}
	via := g.Packages()[9_999].Via
	if len(via) != MaxVia || via[0] != "0" || !slices.Equal(via[MaxVia-2:], []string{"...", "9998"}) {
		t.Errorf("Via = %v", via)
	}
}
