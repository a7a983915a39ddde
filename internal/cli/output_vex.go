package cli

import (
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/flagvalue"
	"salve/internal/outfile"
	"salve/internal/report"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/vuln"
)

// issuerFlags say who stands behind VEX statements, and what they are about.
type issuerFlags struct {
	author  string
	product flagvalue.PackageURL
}

func (f *issuerFlags) addIssuerFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.author, "vex-author", "", "`NAME` of who issues the VEX statements")
	cmd.Flags().Var(&f.product, "vex-product", "limit the VEX statements to the product of this `PURL`")
}

// issuer honours SOURCE_DATE_EPOCH, so that equal results can give equal bytes.
func (f *issuerFlags) issuer() report.Issuer {
	now := time.Now()
	if seconds, err := strconv.ParseUint(os.Getenv("SOURCE_DATE_EPOCH"), 10, 36); err == nil {
		now = time.Unix(int64(seconds), 0)
	}
	return report.Issuer{Version: buildVersion(), Time: now, Author: f.author, Product: string(f.product)}
}

// A vexOutput is where a command that fixes things says so in OpenVEX. Its
// methods do nothing unless --vex-output is given.
type vexOutput struct {
	to outfile.Path
	issuerFlags
}

func (v *vexOutput) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(&v.to), "vex-output", "", "write OpenVEX statements on what was fixed to `FILE`")
	v.addIssuerFlags(cmd)
}

// check fails now if write would fail after all the work.
func (v *vexOutput) check() error {
	if v.to != "" && v.to.IsStdout() {
		return status.WithHint(errors.New("--vex-output cannot share standard output with the result"), "name a file")
	}
	return v.to.Check()
}

func (v *vexOutput) write(fixes []vuln.Fixed, console *terminal.Console) error {
	if v.to == "" {
		return nil
	}
	err := v.to.Write(func(out *os.File) error { return report.OpenVEXFixed(out, fixes, v.issuer()) })
	if err == nil {
		console.Note("wrote %s", v.to)
	}
	return err
}
