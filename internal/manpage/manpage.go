// Package manpage writes the manual page, in roff.
package manpage

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const closing = `.SH ENVIRONMENT
A flag beats its variable, such as SALVE_FAIL_ON for \-\-fail\-on, which beats salve.toml.
.TP
.B SALVE_HOME
The folder for state and caches, in place of the platform's own.
.TP
.B SALVE_API_KEY
The key of the model's endpoint.
.TP
.B NO_COLOR
Turns colour off.
.TP
.B SOURCE_DATE_EPOCH
The time that reports state, in seconds since 1970.
.SH EXIT STATUS
.TP
.B 0
Fine.
.TP
.B 1
The gate failed, or work was left undone.
.TP
.B 2
Salve could not do its job.
`

// Page returns one page for every command. It is made from their help, so
// the two cannot disagree.
func Page(root *cobra.Command, date time.Time) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH SALVE 1 %q \"salve %s\" \"User Commands\"\n.nh\n.ad l\n", date.UTC().Format("2006-01-02"), roff(root.Version))
	fmt.Fprintf(&page, ".SH NAME\nsalve \\- %s\n", roff(strings.ToLower(root.Short)))
	page.WriteString(".SH SYNOPSIS\n.B salve\n.I command\n.RI [ flags ]\n.SH DESCRIPTION\n")
	writeProse(&page, root.Long)
	writeProse(&page, root.Example)
	page.WriteString(".SH COMMANDS\n")
	writeCommands(&page, root)
	return page.String() + closing
}

func writeCommands(page *strings.Builder, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(page, ".SS %s\n%s.\n", roff(strings.TrimSuffix(cmd.UseLine(), " [flags]")), roff(cmd.Short))
		if cmd.Name() == "completion" {
			// Cobra's own help for each shell would outweigh salve's.
			continue
		}
		writeProse(page, cmd.Long)
		writeProse(page, cmd.Example)
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { writeFlag(page, flag) })
		writeCommands(page, cmd)
	}
}

func writeFlag(page *strings.Builder, flag *pflag.Flag) {
	if flag.Hidden || flag.Name == "help" {
		return
	}
	argument, usage := pflag.UnquoteUsage(flag)
	names := "--" + flag.Name
	if flag.Shorthand != "" {
		names = "-" + flag.Shorthand + ", " + names
	}
	switch flag.DefValue {
	case "", "0", "0s", "false", "[]":
	default:
		usage += " (default " + flag.DefValue + ")"
	}
	fmt.Fprintf(page, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(names), roff(argument), roff(usage))
}

// writeProse fills paragraphs, and keeps those with indented lines as they are.
func writeProse(page *strings.Builder, text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		switch {
		case paragraph == "":
		case strings.Contains("\n"+paragraph, "\n "):
			fmt.Fprintf(page, ".PP\n.nf\n%s\n.fi\n", roff(paragraph))
		default:
			fmt.Fprintf(page, ".PP\n%s\n", roff(paragraph))
		}
	}
}

var roffEscapes = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, `"`, `\(dq`, "\n.", "\n\\&.")

func roff(text string) string { return roffEscapes.Replace("\n" + text)[1:] }
