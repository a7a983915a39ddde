package symbols

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"salve/internal/lang/python/pydist"
	"salve/internal/lists"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

// maxOutlinedFiles is the size of the largest release that is read whole in order to set changes aside.
const maxOutlinedFiles = 10_000

// A Focus is what an advisory's text says of which changes are its fix.
type Focus struct {
	// Named holds the changed functions that the text names.
	Named []string `json:"named"`
	// Implied holds the one that it points to, by an option or by the code that calls it,
	// or the twins that are all that changed.
	Implied []string `json:"implied"`
	// Option is one that the text ties the flaw to, and that the changed code reads.
	Option string `json:"option"`
	// Unrelated holds the changed symbols and data files that have nothing to do with Named.
	Unrelated []string `json:"unrelated"`
}

var (
	// openEnded marks a text that names only some of the vulnerable code. Examples of versions do not.
	openEnded = regexp.MustCompile(`(?i)\b(?:multiple|several|various|etc|among others?|(?:and|or) (?:\w+ )?(?:others?|similar|related))\b|` +
		`\b(?:such as|for example|e\.g|including)[.,:]*\s+[^\d\s]`)
	// optionInProse has the option's name as one of its groups.
	optionInProse = regexp.MustCompile("\\b(\\w+) ?= ?(?:True|False|None)\\b|`(\\w+)` (?:option|setting|flag)\\b|\\b(?:option|setting|flag) `(\\w+)`")
)

// Focus reads an advisory beside the code that its fix changed.
func (d *Deriver) Focus(ctx context.Context, name string, indexes []string, adv vuln.Advisory, fix *Fix) (Focus, error) {
	d.setUp.Do(d.open)
	p, text := project{d.Index, name, indexes}, adv.Summary+"\n"+fixdiff.Prose(adv.Details)
	key := fmt.Sprintf("%s %x", p.Key(""), sha256.Sum256(fmt.Appendf(nil, "%q %v", text, *fix)))
	return d.foci.Get(ctx, key, func() (Focus, time.Duration, error) {
		// A change is unrelated only if it is so in each of the fixed releases.
		var joined Focus
		for i, versions := range fix.Releases {
			before, after, _ := strings.Cut(versions, "..")
			releases, err := p.unpack(ctx, before, after)
			if err != nil {
				return Focus{}, 0, err
			}
			f, err := releases.focus(ctx, text, fix)
			if err != nil {
				return Focus{}, 0, err
			}
			if i == 0 {
				joined = f
			}
			joined.Unrelated = lists.Common(joined.Unrelated, f.Unrelated)
		}
		return joined, 0, nil
	})
}

func (p pair) focus(ctx context.Context, text string, fix *Fix) (f Focus, _ error) {
	changed := fix.ChangedNames()
	isChanged := func(module string) bool {
		return slices.ContainsFunc(changed, func(name string) bool { return strings.HasPrefix(name+".", module+".") })
	}
	was, err := ReadOutline(ctx, p.before, isChanged)
	if err != nil {
		return f, err
	}
	var functions []string
	for _, s := range fix.Changed {
		if s.Kind == fixdiff.Function && s.Change != fixdiff.Added {
			functions = append(functions, s.Name)
		}
	}
	f.Named = Named(vuln.Advisory{Details: text}, functions)
	f.Option, f.Implied = implied(text, functions, was)
	if len(f.Named) > 0 {
		f.Implied = nil
	} else if areTwins(functions) && len(functions) == len(slices.DeleteFunc(slices.Clone(fix.Changed), func(s Symbol) bool { return s.Change == fixdiff.Added })) {
		f.Implied = functions
	}
	if len(f.Named) == 0 || openEnded.MatchString(text) || len(p.before.Files) > maxOutlinedFiles || len(changed)+len(fix.Data) == len(f.Named) {
		return f, nil
	}
	now, err := ReadOutline(ctx, p.after, isChanged)
	if err == nil {
		f.Unrelated, err = unrelated(ctx, text, fix, f.Named, p.before, now)
	}
	return f, err
}

// areTwins reports whether functions are one in several modules, such as a blocking and an asynchronous one.
func areTwins(functions []string) bool {
	return len(lists.Set(lists.Map(functions, func(name string) string { return LastName(publicName(name)) }))) == 1
}

// implied returns an option that the text names and a changed function reads. It also returns
// the changed function that reads it, or else that code which the text names calls, if there is just one.
func implied(text string, functions []string, was *Outline) (option string, only []string) {
	for _, match := range optionInProse.FindAllStringSubmatch(text, -1) {
		name := strings.Join(match[1:], "")
		only = slices.DeleteFunc(slices.Clone(functions), func(function string) bool {
			d := was.Definitions[function]
			return d == nil || !d.Uses[name] && !slices.Contains(d.Parameters, name)
		})
		if len(only) > 0 {
			option = name
			break
		}
	}
	if option == "" {
		mentions := fixdiff.FindMentions(text)
		for name, d := range was.Definitions {
			if d.Kind != fixdiff.Function || !mentions.Name(name) && (Owner(name) == d.Module || !mentions.Name(Owner(name))) {
				continue
			}
			for _, function := range functions {
				if d.Uses[LastName(function)] && len(was.Called(LastName(function))) == 1 {
					only = lists.AppendNew(only, function)
				}
			}
		}
	}
	if len(only) > 1 {
		only = nil
	}
	return option, only
}

// unrelated returns the changes of which nothing suggests that they belong to the fix of the
// named functions. A release often fixes several flaws, and much that is none.
func unrelated(ctx context.Context, text string, fix *Fix, named []string, before *pydist.Distribution, now *Outline) (apart []string, _ error) {
	was, err := ReadOutline(ctx, before, func(string) bool { return true })
	if err != nil || slices.ContainsFunc(named, func(name string) bool { return was.Definitions[name] == nil }) {
		return nil, err
	}
	// The text may name the way in, and not only the changed function.
	starts, mentions := slices.Concat(named, fix.Commit), fixdiff.FindMentions(text)
	for name, d := range was.Definitions {
		if d.Kind != fixdiff.Module && len(was.Called(LastName(name))) <= maxMeanings && mentions.Name(name) {
			starts = append(starts, name)
		}
	}
	reached, reachedNow := was.Reach(starts...), now.Reach(named...)
	gains := func(name string) (gained []string) {
		if d := now.Definitions[name]; d != nil {
			for use := range d.Uses {
				if earlier := was.Definitions[name]; earlier == nil || !earlier.Uses[use] {
					gained = append(gained, use)
				}
			}
		}
		return gained
	}
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	isRelated := func(s Symbol) bool {
		d := was.Definitions[s.Name]
		if d == nil {
			d = was.Definitions[Owner(s.Name)] // an import, say
		}
		if d == nil || reached[s.Name] || reachedNow[s.Name] || slices.Contains(fix.Commit, s.Name) || isSpokenOf(s.Name, words) {
			return true
		}
		// The same fix is often made in a twin, such as an asynchronous one.
		return slices.ContainsFunc(named, func(name string) bool {
			return was.Definitions[name].Module == d.Module || LastName(publicName(name)) == LastName(publicName(s.Name)) || d.Uses[LastName(publicName(name))] ||
				slices.ContainsFunc(lists.Common(gains(name), gains(s.Name)), func(gained string) bool { return len(was.Called(gained)) <= maxMeanings })
		})
	}
	for _, s := range fix.Changed {
		if s.Change != fixdiff.Added && !isRelated(s) {
			apart = append(apart, s.Name)
		}
	}
	for _, file := range fix.Data {
		if isStyle(file) && !slices.Contains(words, "css") {
			apart = append(apart, file)
		}
	}
	return apart, nil
}

// isSpokenOf reports whether a text's words have a symbol's name, or that of its class or module.
func isSpokenOf(symbol string, words []string) bool {
	parts := strings.Split(strings.ToLower(symbol), ".")
	return slices.ContainsFunc(parts[max(1, len(parts)-2):], func(part string) bool {
		return !strings.HasPrefix(part, "__") && slices.Contains(words, strings.TrimLeft(part, "_"))
	})
}

// isStyle reports whether a file only says how pages look.
func isStyle(file string) bool {
	return slices.Contains([]string{".css", ".scss", ".less"}, path.Ext(strings.TrimSuffix(file, ".map")))
}
