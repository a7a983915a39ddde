package symbols

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/download"
	"salve/internal/lang/java/maven"
	"salve/internal/reach/fixdiff"
)

// maxTries bounds the releases that are asked for on each side of a fix. A repository may list some that it does not serve.
const maxTries = 3

// releases are the published versions of one package.
type releases struct {
	resolver  *maven.Resolver
	group, id string
}

func (r releases) Key(version string) string { return r.group + ":" + r.id + " " + version }

func (r releases) Label(version string) string { return version }

func (r releases) Compare(ctx context.Context, fixed string) (diff fixdiff.Difference, _ error) {
	listed, err := r.resolver.Versions(ctx, r.group, r.id)
	if err != nil {
		return diff, err
	}
	later := fixedOrLater(listed, fixed)
	after, err := r.openFirst(ctx, later)
	if err != nil {
		return diff, err
	}
	defer after.close()
	earlier := earlierThan(listed, fixed, after.version)
	if len(earlier) == 0 {
		return diff, errors.New("there is no earlier release")
	}
	before, err := r.openFirst(ctx, earlier)
	if err != nil {
		return diff, err
	}
	defer before.close()
	diff, err = compare(ctx, before, after)
	diff.Provisional = before.version != earlier[0] || after.version != later[0]
	return diff, err
}

func (r releases) open(ctx context.Context, version, classifier string) (*archive, error) {
	file, err := r.resolver.File(ctx, maven.Artifact{Group: r.group, ID: r.id, Version: version, Classifier: classifier})
	if err != nil {
		return nil, err
	}
	a, err := openArchive(file, version)
	if err != nil {
		return nil, fmt.Errorf("the jar of %s: %w", version, err)
	}
	return a, nil
}

// openFirst returns the first of the releases that the repository has a jar of.
func (r releases) openFirst(ctx context.Context, versions []string) (_ *archive, missing error) {
	for _, version := range versions[:min(len(versions), maxTries)] {
		a, err := r.open(ctx, version, "")
		if !errors.Is(err, download.ErrNotFound) {
			return a, err
		}
		missing = cmp.Or(missing, err)
	}
	return nil, missing
}

// fixedOrLater returns the releases that have a fix and are of its line, the nearest first.
// An advisory may leave out a version's suffix, as in "9.4.51" for "9.4.51.v20230217".
func fixedOrLater(listed []string, fixed string) (later []string) {
	for _, version := range listed {
		switch order := maven.Compare(version, fixed); {
		case order < 0 && numbers.FindString(version) != fixed, line(version) != line(fixed):
		case maven.IsPrerelease(version) && !maven.IsPrerelease(fixed):
		case maven.Flavour(fixed) != "" && maven.Flavour(version) != maven.Flavour(fixed):
		default:
			later = append(later, version)
		}
	}
	if len(later) == 0 || slices.Contains(listed, fixed) {
		later = slices.DeleteFunc(later, func(version string) bool { return version == fixed || !isLike(version, fixed) })
		return append([]string{fixed}, later...)
	}
	return later
}

// earlierThan returns the releases before a fix that are built like a later one, the nearest
// first. A prerelease may have the fix already, so it counts only if the fix came in one.
func earlierThan(listed []string, fixed, like string) []string {
	all := slices.DeleteFunc(slices.Clone(listed), func(version string) bool {
		return maven.Compare(version, fixed) >= 0 || numbers.FindString(version) == fixed && !maven.IsPrerelease(version)
	})
	slices.Reverse(all)
	isSettled := func(version string) bool { return maven.IsPrerelease(fixed) || !maven.IsPrerelease(version) }
	for _, fits := range []func(string) bool{
		func(version string) bool { return isSettled(version) && isLike(version, like) },
		func(version string) bool { return isSettled(version) && isLike(version, "") },
	} {
		if found := slices.DeleteFunc(slices.Clone(all), func(version string) bool { return !fits(version) }); len(found) > 0 {
			return found
		}
	}
	return all
}

var (
	numbers    = regexp.MustCompile(`^\d+(\.\d+)*`)
	twoNumbers = regexp.MustCompile(`^\d+(\.\d+)?`)
	letters    = regexp.MustCompile(`[a-z]{2,}`)
	// stages are the words in a version that say when it was made, and not for whom.
	stages = strings.Fields("final release ga sp sec patch alpha beta milestone rc cr preview pre pr ea dev")
)

func line(version string) string { return twoNumbers.FindString(version) }

// isLike reports whether two versions have the same flavour, and the same mark of a variant or a vendor.
func isLike(a, b string) bool {
	marks := func(version string) []string {
		return slices.DeleteFunc(letters.FindAllString(strings.ToLower(version), -1), func(word string) bool { return slices.Contains(stages, word) })
	}
	return maven.Flavour(a) == maven.Flavour(b) && slices.Equal(marks(a), marks(b))
}
