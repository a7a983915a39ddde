package ruby

import (
	"iter"
	"regexp"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

// A declaration is what a Gemfile says of one gem.
type declaration struct {
	line    int
	dev     bool
	certain bool // no condition guards it
}

// A block is what holds inside a Ruby block, its outer blocks included.
type block struct{ devGroup, otherGroup, conditional bool }

var (
	gemCall     = regexp.MustCompile(`^gem[\s(]+["']([\w.-]+)["']`)
	groupCall   = regexp.MustCompile(`^group\b(.*?)(?:,\s*:?optional\b.*)?\bdo$`)
	groupOption = regexp.MustCompile(`(?:\bgroups?:|:groups?\s*=>)\s*(?:%[iw])?(\[[^\]]*\]|\([^)]*\)|[^,\s]+)`)
	opensBlock  = regexp.MustCompile(`(^|=\s*)(if|unless|case|begin|def|while|until|for|class|module)\b|\bdo(\s*\|[^|]*\|)?$`)
	closesBlock = regexp.MustCompile(`(^|[;\s])end(\s*$|[.)]|\s+(if|unless)\b)`)
	condition   = regexp.MustCompile(`\s(if|unless)\b`)
	loadsFile   = regexp.MustCompile(`\b(eval_gemfile|instance_eval|eval)\b`)
	word        = regexp.MustCompile(`\w+`)
	// code is a line up to its comment.
	code = regexp.MustCompile(`^(?:[^#"']|"[^"]*"|'[^']*')*`)
)

// parseGemfile returns the gems that a Gemfile names literally.
func parseGemfile(text []byte) map[string]declaration {
	gems := map[string]declaration{}
	open := []block{{}}
	understood := true
	for number, statement := range statements(text) {
		inside := open[len(open)-1]
		if match := gemCall.FindStringSubmatch(statement); match != nil {
			scope := inside
			if option := groupOption.FindStringSubmatch(statement); option != nil {
				scope = scope.inGroups(option[1])
			}
			gem, seen := gems[match[1]]
			if !seen {
				gem = declaration{line: number, dev: true}
			}
			gem.dev = gem.dev && scope.devGroup && !scope.otherGroup
			gem.certain = gem.certain || !scope.conditional && !condition.MatchString(statement)
			gems[match[1]] = gem
		}
		understood = understood && !loadsFile.MatchString(statement)
		if match := groupCall.FindStringSubmatch(statement); match != nil {
			open = append(open, inside.inGroups(match[1]))
		} else if opensBlock.MatchString(statement) {
			inside.conditional = true
			open = append(open, inside)
		}
		if closesBlock.MatchString(statement) {
			understood = understood && len(open) > 1
			open = open[:max(len(open)-1, 1)]
		}
	}
	if !understood || len(open) > 1 {
		for name, gem := range gems {
			gems[name] = declaration{line: gem.line}
		}
	}
	return gems
}

func (b block) inGroups(list string) block {
	for _, name := range word.FindAllString(list, -1) {
		if name == "development" || name == "test" {
			b.devGroup = true
		} else {
			b.otherGroup = true
		}
	}
	return b
}

// statements yields each statement's first line and its text, without comments.
func statements(text []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var parts []string
		number, inComment := 0, false
		for raw := range strings.Lines(string(text)) {
			number++
			if inComment || strings.HasPrefix(raw, "=begin") {
				inComment = !strings.HasPrefix(raw, "=end")
				continue
			}
			line := strings.TrimSpace(code.FindString(raw))
			if parts = append(parts, line); strings.HasSuffix(line, ",") {
				continue
			}
			if !yield(number-len(parts)+1, strings.Join(parts, " ")) {
				return
			}
			parts = nil
		}
	}
}

// readGemfile reads a Gemfile that no lockfile covers.
func readGemfile(f lockfile.File) (lockfile.Result, error) {
	return lockfile.Result{Unchecked: []vuln.Unchecked{f.Unchecked(0, "", "no lockfile pins its gems; run `bundle lock`")}}, nil
}
