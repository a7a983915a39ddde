package resolve

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/java/gradle/build"
)

// Metadata is a release's Gradle module metadata, from its .module file.
type Metadata struct {
	Variants []variant
}

type variant struct {
	Attributes            map[string]any
	Dependencies          []moduleDependency
	DependencyConstraints []moduleDependency
	Capabilities          []struct{ Group, Name string }
	AvailableAt           *struct{ Group, Module, Version string } `json:"available-at"`
}

type moduleDependency struct {
	Group, Module string
	Version       struct {
		Requires, Strictly, Prefers string
		Rejects                     []string
	}
	Excludes              []build.Exclusion
	Attributes            map[string]any
	RequestedCapabilities []struct{ Name string }
}

// ParseMetadata reads a .module file.
func ParseMetadata(data []byte) (*Metadata, error) {
	var m Metadata
	if err := json.Unmarshal(data, &m); err != nil {
		return nil, fmt.Errorf("its Gradle module metadata is not valid: %w", err)
	}
	return &m, nil
}

// ErrNoVariant is returned for a release that has nothing for the JVM.
var ErrNoVariant = errors.New("its Gradle module metadata has no variant for the JVM")

// Select returns what the variant that a JVM project would get declares.
func (m *Metadata) Select(name string, use Use) (Declared, error) {
	best, bestScore := -1, []int(nil)
	for i, v := range m.Variants {
		if score := v.score(name, use); score != nil && slices.Compare(score, bestScore) > 0 {
			best, bestScore = i, score
		}
	}
	if best < 0 {
		return Declared{}, ErrNoVariant
	}
	v := m.Variants[best]
	declared := Declared{Dependencies: convert(v.Dependencies), Constraints: convert(v.DependencyConstraints)}
	if at := v.AvailableAt; at != nil {
		declared.Dependencies = []*build.Dependency{{Name: at.Group + ":" + at.Module, Version: build.Plain(at.Version), Platform: use.Platform}}
		declared.Redirects = true
	}
	return declared, nil
}

func rank(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// score is nil for a variant that cannot serve. Otherwise a higher one is better.
func (v variant) score(name string, use Use) []int {
	text := func(key string) string {
		value, _ := v.Attributes[key].(string)
		return value
	}
	usage, category, target := text("org.gradle.usage"), cmp.Or(text("org.gradle.category"), "library"), text("org.jetbrains.kotlin.platform.type")
	isAPI, isRuntime := strings.HasPrefix(usage, "java-api"), strings.HasPrefix(usage, "java-runtime")
	if usage != "" && !isRuntime && (!isAPI || !use.Compile) || category != "library" && category != "platform" || !v.provides(name, use.Feature) ||
		target != "" && target != "jvm" && target != "androidJvm" {
		return nil
	}
	release, _ := v.Attributes["org.gradle.jvm.version"].(float64)
	return []int{
		rank((category == "platform") == use.Platform), rank(usage != ""),
		rank(target != "androidJvm" && text("org.gradle.jvm.environment") != "android"),
		rank(isAPI == use.Compile), rank(cmp.Or(text("org.gradle.dependency.bundling"), "external") == "external"), int(release),
	}
}

// provides reports whether the variant has the release's own capability, or that of a feature.
func (v variant) provides(name, feature string) bool {
	_, wanted, _ := strings.Cut(name, ":")
	if feature != "" {
		wanted += "-" + feature
	}
	return len(v.Capabilities) == 0 && feature == "" ||
		slices.ContainsFunc(v.Capabilities, func(c struct{ Group, Name string }) bool { return c.Name == wanted })
}

func convert(all []moduleDependency) (declared []*build.Dependency) {
	for _, m := range all {
		v := m.Version
		version := cmp.Or(v.Strictly, v.Requires)
		d := &build.Dependency{Name: m.Group + ":" + m.Module, Strict: v.Strictly != "", Preferred: version == "", Rejects: v.Rejects, Excludes: m.Excludes}
		if v.Prefers != "" && (version == "" || build.IsDynamic(version)) {
			version = v.Prefers
		}
		category, _ := m.Attributes["org.gradle.category"].(string)
		d.Version, d.Platform, d.Enforced = build.Plain(version), strings.HasSuffix(category, "platform"), category == "enforced-platform"
		if len(m.RequestedCapabilities) == 0 {
			declared = append(declared, d)
		}
		for _, capability := range m.RequestedCapabilities {
			feature := *d
			if suffix, ok := strings.CutPrefix(capability.Name, m.Module+"-"); ok {
				feature.Feature = suffix
			}
			declared = append(declared, &feature)
		}
	}
	return declared
}
