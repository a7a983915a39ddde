package builds

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"salve/internal/deploy"
	"salve/internal/vuln"
)

// words is a YAML value that is one string or a list of them.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

// A release is an entry of "builds", in the settings of GoReleaser or ko.
type release struct {
	Main, Dir, Command, Buildmode string
	Skip                          string
	Env, Flags, Tags              words
	Goos, Goarch, Targets         words
	Overrides                     []release
}

// readReleaser reads each build of GoReleaser's or ko's as the go commands that it stands for.
func (r *reader) readReleaser(file string) {
	base := path.Base(file)
	isKo := strings.HasPrefix(base, ".ko.")
	if !isKo && !strings.Contains(file, "goreleaser") || path.Ext(base) != ".yml" && path.Ext(base) != ".yaml" || strings.HasPrefix(file, ".github/workflows/") {
		return
	}
	var settings struct {
		Env    words
		Builds []yaml.Node
	}
	text, _ := r.tree.Text(file, deploy.MaxFileSize) // the deployment lists it as unread
	if yaml.Unmarshal(text, &settings) != nil {
		return // its words still count as mentions
	}
	if len(settings.Builds) == 0 {
		settings.Builds = []yaml.Node{{Kind: yaml.MappingNode, Line: 1}}
	}
	for _, node := range settings.Builds {
		entry := release{Main: ".", Command: "build", Goos: words{"linux", "darwin", "windows"}, Goarch: words{"amd64", "arm64", "386"}}
		if isKo {
			entry.Goos, entry.Goarch = words{Plain.OS}, words{Plain.Arch}
		}
		_ = node.Decode(&entry) // the fields that fit are set
		if entry.Skip == "true" {
			continue
		}
		entry.Env = slices.Concat(settings.Env, entry.Env)
		at := vuln.Evidence{File: file, Line: node.Line}
		r.readRelease(entry, at)
		for _, override := range entry.Overrides {
			override.Main, override.Dir, override.Command, override.Env = entry.Main, entry.Dir, entry.Command, slices.Concat(entry.Env, override.Env)
			r.readRelease(override, at)
		}
	}
}

func (r *reader) readRelease(entry release, at vuln.Evidence) {
	var platforms [][]string
	for _, target := range entry.Targets {
		platforms = append(platforms, append(strings.Split(target, "_"), ""))
	}
	for _, system := range entry.Goos {
		for _, processor := range entry.Goarch {
			if len(entry.Targets) == 0 {
				platforms = append(platforms, []string{system, processor})
			}
		}
	}
	args := []string{"go", entry.Command, "-o", "dist", "-C", entry.Dir, "-buildmode", entry.Buildmode, "-tags", strings.Join(entry.Tags, ",")}
	for _, flag := range entry.Flags {
		args = append(args, strings.Fields(flag)...)
	}
	if !strings.Contains(strings.Split(entry.Main, "/")[0], ".") {
		entry.Main = "./" + entry.Main
	}
	for _, platform := range platforms {
		env := map[string]string{"GOOS": platform[0], "GOARCH": platform[1]}
		for _, pair := range entry.Env {
			name, value, _ := strings.Cut(pair, "=")
			env[name] = value
		}
		r.readCommand(deploy.Command{
			Args: append(slices.Clip(args), entry.Main), Env: env, Stage: deploy.Build, File: at.File, Line: at.Line, Origin: at.File, Dir: path.Dir(at.File),
		})
	}
}
