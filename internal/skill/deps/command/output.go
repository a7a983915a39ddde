package command

import (
	"errors"
	"regexp"
	"strings"
)

var colours = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// clean readies a command's output for a report, which may be published: it
// drops colours and secrets.
func (r Runner) clean(output string) string {
	output = strings.ReplaceAll(colours.ReplaceAllString(output, ""), "\r\n", "\n")
	return strings.TrimSpace(r.Secrets.Output(strings.ToValidUTF8(output, "")))
}

// LastLines returns the end of the output of the command that err is about, or "".
func LastLines(err error, n int) string {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return ""
	}
	var lines []string
	for line := range strings.Lines(failure.Output) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
