// Salve says which known vulnerabilities are exploitable in a project.
package main

import (
	"os"

	"salve/internal/cli"
	"salve/internal/lang/all"
)

func main() {
	os.Exit(cli.Main(all.Languages()))
}
