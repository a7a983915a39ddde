package inventory

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

const scanTheImage = "scan the image or the host, and pass the report with --from"

// listPlatform lists what the project is built and run on. Nearly every project has
// some, so they share few entries, and a project with no other dependency gets none:
// it would be taken for one of which nothing could be checked.
func (r *reading) listPlatform() {
	if len(r.Loose)+len(r.Unchecked) == 0 && !slices.ContainsFunc(r.Groups, func(g Group) bool { return len(g.Packages) > 0 }) {
		return
	}
	r.listSystemPackages()
	r.listImages()
	r.listActions()
}

// systemInstallers gives the subcommands with which each program installs packages
// that salve has no advisories for.
var systemInstallers = map[string]string{
	"apt": "install", "apt-get": "install", "apk": "add", "yum": "install", "dnf": "install", "microdnf": "install", "zypper": "install",
	"conda": "install create", "mamba": "install create", "micromamba": "install create",
}

var packageAddress = regexp.MustCompile(`^https?://.*\.(jar|war|whl|gem|deb|rpm|tgz|tar\.\w+|zip|js)$`)

// listSystemPackages gives one entry for each file whose commands install the
// packages of a distribution into production, or download some.
func (r *reading) listSystemPackages() {
	listed := map[string]bool{}
	for _, c := range r.Deployment.Commands {
		args := lockfile.ParseArguments(c.Args[1:], "-n -p -c -o -t --name --prefix --channel --file")
		operands, _ := args.After(strings.Fields(systemInstallers[c.Program()])...)
		downloads := (c.Program() == "curl" || c.Program() == "wget") && slices.ContainsFunc(c.Args, packageAddress.MatchString)
		if (len(operands) > 0 || downloads) && c.Stage != deploy.Develop && !listed[c.File] {
			listed[c.File] = true
			r.Unchecked = append(r.Unchecked, vuln.Unchecked{File: c.File, Line: c.Line, Why: "salve does not check what " + c.Program() + " installs; " + scanTheImage})
		}
	}
}

// listImages gives one entry for all the images that production runs on.
func (r *reading) listImages() {
	images := slices.DeleteFunc(slices.Clone(r.Deployment.Images), func(image deploy.Image) bool { return image.Stage != deploy.Run || image.Name == "scratch" })
	names := map[string]bool{}
	for _, image := range images {
		names[image.Name+":"+image.Tag] = true
	}
	if len(images) > 0 {
		r.Unchecked = append(r.Unchecked, vuln.Unchecked{File: images[0].File, Line: images[0].Line,
			Why: fmt.Sprintf("salve does not check the packages in container images (%d); %s", len(names), scanTheImage)})
	}
}

var actionUse = regexp.MustCompile(`(?m)^[ \t-]*uses:\s*["']?\w[\w.-]*/\S+@`)

// listActions gives one entry for all the actions that the workflows use.
func (r *reading) listActions() {
	for _, file := range r.project.Below(".github") {
		if ext := path.Ext(file); ext != ".yml" && ext != ".yaml" {
			continue
		}
		text, _ := r.project.open(file) // it holds nothing that ships
		if span := actionUse.FindIndex(text); span != nil {
			r.Unchecked = append(r.Unchecked, vuln.Unchecked{File: file, Line: lockfile.IndexLines(text).At(span[0]), Dev: true,
				Why: "salve does not check the actions of this and other workflows; " + otherScanner})
			return
		}
	}
}
