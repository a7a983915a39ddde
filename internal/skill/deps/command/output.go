package command

import (
	"errors"
	"regexp"
	"strings"
)

var (
	colours = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	logins  = regexp.MustCompile(`(https?://)[^/\s@"]+@`)
)

// Clean readies a command's output for a report, which may be published: it
// drops colours and the credentials in URLs.
func Clean(output string) string {
	output = WithoutLogins(colours.ReplaceAllString(output, ""))
	return strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(output, "\r\n", "\n"), ""))
}

// WithoutLogins masks the credentials in URLs.
func WithoutLogins(text string) string { return logins.ReplaceAllString(text, "${1}***@") }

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
