package layout

import (
	"regexp"
	"strings"
)

const pythonString = `'[^'\n]*'|"[^"\n]*"`

// A setupPy is a build script's text without comments. It is searched for
// literal arguments; anything else is reported as computed.
type setupPy string

func (s setupPy) mentions(pattern string) bool {
	return regexp.MustCompile(pattern).MatchString(string(s))
}

// literals returns the strings of each literal that is given to keyword, as in
// keyword=["a", "b"] or "keyword": {"a": "b"}, and whether some use of the
// keyword is anything else.
func (s setupPy) literals(keyword string) (lists [][]string, computed bool) {
	name := `\b` + keyword + `\b['"]?\]?\s*[=:]\s*`
	literal := regexp.MustCompile(name + `[\[({]((?:\s|[,:]|` + pythonString + `)*)[\])}]\s*?(?:[,)}\n]|$)`)
	quoted := regexp.MustCompile(pythonString)
	for _, match := range literal.FindAllStringSubmatch(string(s), -1) {
		list := quoted.FindAllString(match[1], -1)
		for i, text := range list {
			list[i] = text[1 : len(text)-1]
		}
		lists = append(lists, list)
	}
	rest := setupPy(literal.ReplaceAllString(string(s), ""))
	if len(lists) > 0 { // keyword=keyword hands on a literal that was found.
		rest = setupPy(regexp.MustCompile(name+keyword+`\s*[,)}]`).ReplaceAllString(string(rest), ""))
	}
	return lists, rest.mentions(name + `|\b` + keyword + `\b['"]?\]?\s*(\+=|\.(append|extend|update|insert)\()`)
}

func (b *build) readSetupPy(text string) {
	s := setupPy(regexp.MustCompile(pythonString+`|#.*`).ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "#") {
			return ""
		}
		return match
	}))
	b.compiles = s.mentions(`\b(ext_modules|cffi_modules|rust_extensions)\b|\b(Extension|cythonize|add_extension)\s*\(`)
	b.customised = s.mentions(`\b(cmdclass|distclass)\b`)
	b.discovers = s.mentions(`\bfind_(namespace_)?packages\b`)
	switch {
	case s.mentions(`\buse_2to3\b|\bbuild_py_2to3\b`):
		b.doubt = "its build converts its code from Python 2"
	case s.mentions(`['"]build_py['"]`):
		b.doubt = "its build has a step of its own that may add modules"
	}
	maps, _ := s.literals("package_dir")
	for _, pairs := range maps {
		for i := 0; i+1 < len(pairs); i += 2 {
			b.packageDirs[pairs[i]] = pairs[i+1]
		}
	}
	for _, keyword := range []string{"packages", "py_modules"} {
		lists, _ := s.literals(keyword)
		for _, names := range lists {
			b.addModules(names...)
		}
	}
	lists, computed := s.literals("scripts")
	for _, scripts := range lists {
		b.scripts = append(b.scripts, scripts...)
	}
	b.computedScripts = computed

	lists, computed = s.literals("install_requires")
	for _, requires := range lists {
		b.requires = append(b.requires, requires...)
	}
	b.computedRequires = computed || s.mentions(`\bpbr\s*=|\bextras_require\b`)
	b.computedEntryPoints = s.mentions(`\bentry_points\b`)
}
