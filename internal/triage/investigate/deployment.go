package investigate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/triage/toolbox"
)

const (
	maxDeployedLines = 8
	maxCommandBytes  = 160
	maxVariables     = 6
)

// describeDeployment lists the images and the commands of production, each with its place.
// It names the variables that a command gets, and leaves out their values and all that
// stands in a file which the model may not read.
func (r *run) describeDeployment() string {
	if r.Deployment == nil {
		return ""
	}
	var lines []string
	add := func(stage deploy.Stage, file string, line int, text string) {
		if stage != deploy.Run {
			return
		}
		if _, err := r.Tools.Code.Read(file); err == nil {
			lines = append(lines, fmt.Sprintf("- %s:%d: %s", file, line, text))
		}
	}
	for _, image := range r.Deployment.Images {
		add(image.Stage, image.File, image.Line, strings.TrimSpace("image "+strings.TrimSuffix(image.Name+":"+image.Tag, ":")+" "+image.Platform))
	}
	for _, c := range r.Deployment.Commands {
		text := "runs " + toolbox.Shorten(r.Secrets.Output(strings.Join(c.Args, " ")), maxCommandBytes)
		if len(c.Env) > 0 {
			text += ", with " + prose.First(maxVariables, slices.Sorted(maps.Keys(c.Env)), ", ")
		}
		add(c.Stage, c.File, c.Line, text)
	}
	if len(lines) == 0 {
		return "Deployment: no file says how the project is run."
	}
	return "Deployment:\n" + prose.First(maxDeployedLines, lists.Distinct(lines), "\n")
}
