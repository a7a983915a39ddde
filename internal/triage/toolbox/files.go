package toolbox

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"salve/internal/agent"
	"salve/internal/lists"
	"salve/internal/triage/codebase"
)

const (
	maxPatternBytes = 500
	// bytesPerHit sets how many matches a result's room is worth searching for.
	bytesPerHit = 60
)

func (b *Box) searchUsage(ctx context.Context, args agent.Args, out *result) error {
	expression := args.String("pattern")
	if strings.TrimSpace(expression) == "" || len(expression) > maxPatternBytes {
		return fmt.Errorf("give a pattern of 1 to %d characters", maxPatternBytes)
	}
	isRegex := args.Bool("is_regex")
	if !isRegex {
		expression = "(?i)" + regexp.QuoteMeta(expression)
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return fmt.Errorf("%w; use RE2 syntax, or set is_regex to false", err)
	}
	query := codebase.Query{Pattern: pattern, Package: strings.TrimSpace(args.String("package")), Limit: b.ResultBytes / bytesPerHit}
	if !isRegex {
		query.Literal = args.String("pattern")
	}
	found, err := b.Code.Search(ctx, query)
	if err != nil {
		return err
	}
	out.search = &Search{Text: args.String("pattern"), Pattern: pattern, Package: query.Package, Found: found}
	if query.Package != "" {
		out.add("Searched inside %s, not the project. To search the project, leave package out.", query.Package)
	}
	if len(found.Skipped) > 0 {
		out.add("Not searched, being too large or unreadable: %s (%d in all).", found.Skipped[0], len(found.Skipped))
	}
	if len(found.Withheld) > 0 {
		out.add("Not searched, as they may hold secrets: %s (%d in all). A setting may be there.", someOf(found.Withheld), len(found.Withheld))
	}
	for _, hit := range found.Hits {
		lead := fmt.Sprintf("%s:%d: ", hit.File.Path, hit.Line)
		if !out.code(lead, hit.File, hit.Line, around(strings.TrimSpace(hit.File.Line(hit.Line)), pattern)) {
			found.More = true
			break
		}
	}
	switch {
	case found.More:
		out.close("There are more matches; narrow the pattern.")
	case len(found.Hits) > 0:
	case !isRegex && strings.ContainsAny(args.String("pattern"), `\|*[`):
		out.close("No line has that exact text. If it is a regular expression, set is_regex to true.")
	case found.Searched == 0:
		out.close("There is no file to search.")
	default:
		// A count of files would make each new file change the result, and so void a cached answer.
		out.close("No match.")
	}
	return nil
}

// someOf names the first few files.
func someOf(files []codebase.Path) string {
	const most = 3
	names := lists.Map(files[:min(len(files), most)], codebase.Path.String)
	return cut(strings.Join(names, ", "), maxLineBytes)
}

// around keeps the match in view when a line is too long to show whole.
func around(line string, pattern *regexp.Regexp) string {
	if at := pattern.FindStringIndex(line); at != nil && len(line) > maxLineBytes && at[0] > maxLineBytes/2 {
		return "…" + strings.ToValidUTF8(line[at[0]-maxLineBytes/2:], "")
	}
	return line
}

// contextLines is how far above its line a read of "file:line" starts.
const contextLines = 10

func (b *Box) readFile(_ context.Context, args agent.Args, out *result) error {
	name, start, end := args.String("path"), max(args.Int("start"), 1), args.Int("end")
	if file, line, ok := strings.Cut(name, ":"); ok {
		if number, err := strconv.Atoi(line); err == nil {
			name = file
			if start == 1 && end <= 0 {
				start = max(number-contextLines, 1)
			}
		}
	}
	file, err := b.Code.Read(name)
	switch {
	case errors.Is(err, codebase.ErrFolder):
		return b.listFolder(name, out)
	case errors.Is(err, codebase.ErrMissing):
		return fmt.Errorf(`cannot read %s: %w; read_file(".") lists the project`, name, err)
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", name, err)
	case start > file.Len():
		return fmt.Errorf("%s has only %d lines", file.Path, file.Len())
	case end > 0 && end < start:
		return fmt.Errorf("end (%d) is before start (%d)", end, start)
	case end <= 0 || end > file.Len():
		end = file.Len()
	}
	out.add("%s (%d lines)", file.Path, file.Len())
	writeLines(file, start, end, out)
	return nil
}

func (b *Box) readFunction(_ context.Context, args agent.Args, out *result) error {
	name, line := args.String("path"), args.Int("line")
	file, err := b.Code.Read(name)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", name, err)
	case line < 1 || line > file.Len():
		return fmt.Errorf("%s has lines 1 to %d", file.Path, file.Len())
	}
	function, found := file.FunctionAt(line)
	if !found {
		out.add("%s:%d is in no function. The lines around it:", file.Path, line)
		writeLines(file, max(line-2*contextLines, 1), min(line+contextLines, file.Len()), out)
		return nil
	}
	out.widen()
	out.add("%s, lines %d to %d", file.Path, function.First, function.Last)
	writeLines(file, function.First, function.Last, out)
	return nil
}

func writeLines(file *codebase.File, start, end int, out *result) {
	for number := start; number <= end; number++ {
		text := strings.TrimRight(file.Line(number), " \t")
		if text != "" && !out.code(strconv.Itoa(number)+": ", file, number, text) {
			out.close("To go on, read from start=%d.", number)
			break
		}
	}
}

func (b *Box) listFolder(name string, out *result) error {
	names, err := b.Code.List(name)
	if err != nil {
		return fmt.Errorf("cannot list %s: %w", name, err)
	}
	out.add("The folder holds:")
	for i, entry := range names {
		if !out.add("%s", entry) {
			out.close("And %d more.", len(names)-i)
			break
		}
	}
	return nil
}
