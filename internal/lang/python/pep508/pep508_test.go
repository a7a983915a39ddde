package pep508

import (
	"cmp"
	"reflect"
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) Requirement {
	t.Helper()
	r, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return r
}

var spellings = map[string]string{
	`Some_Pkg.Name[b, A] == 1.0 ; python_version < "3.12"`: `some-pkg-name[a,b]==1.0 ; python_version < "3.12"`,
	"\tidna (<2.8, >=2.5) ":                                "idna<2.8,>=2.5",
	"a[]":                                                  "a",
	"a>=3.6.*,":                                            "a>=3.6.*",
	"pytz==2013d":                                          "pytz==2013d",
	"a@git+https://h.example/a;b@v1":                       "a @ git+https://h.example/a;b@v1",
	"a @ file:///a; os.name=='nt'":                         "a @ file:///a ; os.name=='nt'",
}

func TestParse(t *testing.T) {
	for input, want := range spellings {
		if got := mustParse(t, input).String(); got != want {
			t.Errorf("%s: got %s, want %s", input, got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, input := range []string{
		"", "-e .", "a=1", "a 1.0", "a==", "a==1 2", "a[b", "a[b c]", "a~=1", "a @", "a>=x", "a==${V}", "a; os_name",
		"a; nope=='1'", "a; (os_name=='a'", "a; os_name=='a", "a; os_name=='a' b", "https://u:secret@h.example/a.whl",
		"a==https://u:secret@h.example", strings.Repeat("a", MaxLength+1),
		"a;" + strings.Repeat("(", 65) + "os_name=='a'" + strings.Repeat(")", 65),
	} {
		if _, err := Parse(input); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.50s: got error %v", input, err)
		}
	}
}

func TestPin(t *testing.T) {
	for input, want := range map[string]string{
		"a==1.0": "1.0", "a===x1": "x1", "a>=1,==2+cpu": "2+cpu", "a==1.*": "", "a>=2.0": "", "a": "", "a~=1.0": "",
	} {
		if got, ok := mustParse(t, input).Pin(); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v", input, got, ok)
		}
	}
}

func TestVersionOrder(t *testing.T) {
	ascending := strings.Fields(`0.9 1.dev0 1.0.dev456 1.0a1 1.0a2.dev4 1.0a12 1.0b2 1.0b2.post3.dev4 1.0b2.post3 1.0c1
		1.0 1.0+abc.5 1.0+abc.10 1.0+5 1.0.post4.dev3 1.0-4 1.0.15 1.99999999999999999999999 1!0.1`)
	for i, a := range ascending {
		for j, b := range ascending {
			v, _ := ParseVersion(a)
			w, err := ParseVersion(b)
			if err != nil || v.Compare(w) != cmp.Compare(i, j) {
				t.Errorf("%s against %s: got %d, %v", a, b, v.Compare(w), err)
			}
		}
	}
}

func TestAllows(t *testing.T) {
	for _, c := range []struct{ specifier, in, out string }{
		{"==1.0", "1 1.0.0 v1.0 1.0+cpu", "1.0.1 1.0rc1 1.0.post1 junk"},
		{"==1.0+cpu", "1+CPU", "1.0 1.0+gpu"},
		{"==1.1.*", "1.1 1.1.9 1.1a1", "1.10 1.2 1!1.1"},
		{"!=1.1.*", "1.2 junk", "1.1.3"},
		{"~=1.4.5", "1.4.5 1.4.9", "1.4.4 1.5"},
		{"~=2.2", "2.9", "3.0a1 2.1"},
		{"<2", "1.9 1.9rc1", "2 2.0rc1 2.dev0"},
		{"<2rc2", "2rc1", "2"},
		{">1.7", "1.7.1", "1.7 1.7.post1 1.7+x"},
		{">1.7.post2", "1.7.post3", "1.7.post2"},
		{">=1,<=2", "1 2+x", "0.9 2.0.1"},
		{"===1.0", "1.0", "1.0.0"},
		{"==2013d", "2013d", "2013"},
	} {
		r := mustParse(t, "a"+c.specifier)
		for versions, want := range map[string]bool{c.in: true, c.out: false} {
			for version := range strings.FieldsSeq(versions) {
				if r.Allows(version) != want {
					t.Errorf("%s allows %s: want %v", c.specifier, version, want)
				}
			}
		}
	}
}

func TestMarkers(t *testing.T) {
	extras := []string{"Use_SSL"}
	for _, c := range []struct {
		marker              string
		applies, needsExtra bool
	}{
		{`python_version > "3.9"`, true, false},
		{`"3.9" > python_version`, false, false},
		{`python_full_version >= "3.12.1"`, true, false},
		{`python_version in "2.6 2.7"`, false, false},
		{`"win" not in sys_platform`, true, false},
		{`os_name=="posix" or os_name=="nt" and python_version<"3"`, true, false},
		{`(os_name=="posix" or os_name=="nt") and python_version<"3"`, false, false},
		{`platform_release >= "20"`, true, false},
		{`extra == "use-ssl"`, true, false},
		{`extra == "use-ssl" and os_name == "nt"`, false, false},
		{`os_name == "posix" and 'socks' == extra`, false, true},
		{`extra == "socks" or os_name == "nt"`, false, false},
	} {
		r := mustParse(t, "a;"+c.marker)
		if applies, needs := r.Applies(Linux("3.12"), extras), r.NeedsExtra(extras); applies != c.applies || needs != c.needsExtra {
			t.Errorf("%s: applies %v, needs an extra %v", c.marker, applies, needs)
		}
	}
}

func FuzzParse(f *testing.F) {
	for input := range spellings {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		r, err := Parse(input)
		if err != nil || len(input) > MaxLength/2 {
			return
		}
		r.Applies(Linux("3.12"), r.Extras)
		r.Allows("1.0")
		if again := mustParse(t, r.String()); !reflect.DeepEqual(r, again) {
			t.Errorf("%#v came back as %#v", r, again)
		}
	})
}

func FuzzParseVersion(f *testing.F) {
	f.Add("v1!2.0-RC.1-3.dev+a_01")
	f.Fuzz(func(t *testing.T, input string) {
		v, err := ParseVersion(input)
		if err != nil {
			return
		}
		if w, err := ParseVersion(v.Canonical()); err != nil || v.Compare(w) != 0 || w.Canonical() != v.Canonical() {
			t.Errorf("%q is not equal to its canonical form %q", input, v.Canonical())
		}
	})
}
