// Salve says which known vulnerabilities are exploitable in a project.
package main

import (
	"os"

	"salve/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
