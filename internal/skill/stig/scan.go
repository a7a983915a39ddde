package stig

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/host"
)

// scanScript prints the results, compressed. oscap exits 2 when a rule fails.
const scanScript = `dir=$(mktemp -d) || exit
trap 'rm -rf "$dir"' EXIT
oscap xccdf eval --results "$dir/results.xml" "$@" >/dev/null
code=$?
[ $code = 0 ] || [ $code = 2 ] || exit $code
gzip -1 <"$dir/results.xml"`

// scan evaluates the whole profile.
func (t *target) scan(ctx context.Context) (*scan, error) {
	if err := t.placeContent(ctx); err != nil {
		return nil, err
	}
	packed, err := t.Output(ctx, host.Script(scanScript, t.arguments...))
	if exit, ok := errors.AsType[*host.ExitError](err); ok {
		return nil, t.scanFailure(ctx, exit)
	} else if err != nil {
		return nil, err
	}
	var s *scan
	text, err := gzip.NewReader(strings.NewReader(packed))
	if err == nil {
		s, err = readResults(text)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read OpenSCAP's results: %w", err)
	}
	if !slices.ContainsFunc(s.rules, func(r rule) bool { return r.result == passed || r.result == failed }) {
		return nil, host.Hinted(
			fmt.Errorf("no rule of the profile %s applies or could be checked (it selects %d), so the scan says nothing", t.settings.Profile, len(s.rules)),
			"give --content a source data stream (*-ds.xml) made for %s", t.Facts().PrettyName)
	}
	t.latest = s
	return s, nil
}

func (t *target) ensureScan(ctx context.Context) (err error) {
	if t.latest == nil {
		_, err = t.scan(ctx)
	}
	return err
}

func (t *target) placeContent(ctx context.Context) error {
	if t.arguments != nil {
		return nil
	}
	arguments := []string{"--profile", t.settings.Profile}
	if t.settings.Tailoring.Path != "" {
		tailoring, err := t.place(ctx, t.settings.Tailoring)
		if err != nil {
			return err
		}
		arguments = append(arguments, "--tailoring-file", tailoring)
	}
	content, err := t.place(ctx, t.settings.Content)
	if err == nil {
		t.arguments = append(arguments, content)
	}
	return err
}

func (t *target) scanFailure(ctx context.Context, exit *host.ExitError) error {
	content := t.arguments[len(t.arguments)-1]
	if !strings.Contains(exit.Stderr, "profile matching") && !strings.Contains(exit.Stderr, "Multiple matches") {
		said := strings.ReplaceAll(firstError(exit), content, t.settings.Content.Path)
		return host.Hinted(fmt.Errorf("OpenSCAP's scan failed: %s", said), "--content must be SCAP content that the host's oscap can read, such as a source data stream (*-ds.xml)")
	}
	listed, _ := t.Output(ctx, host.Cmd("oscap", "info", "--profiles", content))
	var profiles []string
	for line := range strings.Lines(listed) {
		id, _, _ := strings.Cut(line, ":")
		profiles = append(profiles, shortID(id))
	}
	return host.Hinted(fmt.Errorf("%s has no single profile named %q", path.Base(t.settings.Content.Path), t.settings.Profile),
		"its profiles are: %s", strings.Join(profiles, ", "))
}

// An oscapError ends with the place in oscap's own source.
var oscapError = regexp.MustCompile(`(?m)^(?:OpenSCAP Error: )?(.{1,300}\S)\s+\[[\w./-]+\.c:\d+\]$`)

// firstError returns oscap's first error, from which the others follow.
func firstError(exit *host.ExitError) string {
	if match := oscapError.FindStringSubmatch(exit.Stderr); match != nil {
		return match[1]
	}
	return exit.Error()
}

// Scan implements [harness.Target]. The items keep the content's order, in
// which its fixes are meant to run.
func (t *target) Scan(ctx context.Context) ([]harness.Item, error) {
	s, err := t.scan(ctx)
	if err != nil {
		return nil, err
	}
	for _, pattern := range slices.Concat(t.settings.Rules, t.settings.SkipRules) {
		if !slices.ContainsFunc(s.rules, func(r rule) bool { return r.matches([]string{pattern}) }) {
			return nil, host.Hinted(fmt.Errorf("the profile has no rule %q", pattern), "--dry-run shows the ids of the rules that fail")
		}
	}
	var items []harness.Item
	for _, r := range s.rules {
		if !r.open() || len(t.settings.Rules) > 0 && !r.matches(t.settings.Rules) {
			continue
		}
		item, err := t.itemOf(ctx, r)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if err := t.linkNeeds(ctx, s, items); err != nil {
		return nil, err
	}
	var first *Score
	if t.baseline != nil {
		first = &t.baseline.Score
	}
	t.skill.scored(t.Name(), first, s.score)
	t.session.Note("OpenSCAP's score is " + s.score.String())
	return items, nil
}

func (r rule) matches(patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(r.id))
		return matched || pattern == r.fullID || slices.Contains(r.idents, strings.ToUpper(pattern))
	})
}

func (t *target) itemOf(ctx context.Context, r rule) (harness.Item, error) {
	item := harness.Item{ID: r.id, Title: r.title, Category: r.category, Aliases: append([]string{r.fullID}, r.idents...)}
	if r.severity != "" && r.severity != "unknown" {
		item.Title, item.Severity = item.Title+" ("+r.severity+")", r.severity
	}
	f, err := t.fixOf(ctx, r)
	if err != nil {
		return item, err
	}
	if item.Skip = t.refusal(r, f); item.Skip != nil {
		return item, nil
	}
	if r.reboot {
		item.Reboot = "system"
	}
	if why := f.Irreversible; why != "" {
		item.Alone = true
		if t.snapshots != nil {
			item.Notes = append(item.Notes, "only the snapshot can undo it: it "+why)
		} else {
			item.Notes = append(item.Notes, "cannot be undone: it "+why)
		}
	}
	if units := f.stops(); len(units) > 0 {
		item.Notes = append(item.Notes, "stops "+strings.Join(units, ", "))
	}
	item.Data, err = json.Marshal(f)
	return item, err
}

// refusal returns why a failing rule is left alone, or nil.
func (t *target) refusal(r rule, f fix) *harness.Failure {
	leave := func(cause, detail string) *harness.Failure {
		return &harness.Failure{Outcome: harness.NotAttempted, Cause: cause, Detail: detail}
	}
	switch why := f.Irreversible; {
	case r.matches(t.settings.SkipRules):
		return leave("", "left out by --skip-rule")
	case r.result != failed:
		return leave("not_checked", "the scanner's result is "+r.result)
	case f.Script == "":
		return leave("no_fix", "the content has no fix for it")
	case why != "" && !t.unconfined():
		return leave("irreversible", "its fix cannot be undone: it "+why)
	case strings.Contains(f.Script, "/etc/ssh/sshd_config") && len(t.PlanRestarts(sshdUnits).Spared) > 0:
		return leave("sshd_spared", "it configures sshd, which --no-restart spares")
	default:
		return nil
	}
}

var sshdUnits = []string{"ssh.service", "sshd.service"}

// unconfined reports whether fixes may do what the checkpoint cannot undo.
func (t *target) unconfined() bool { return t.settings.AllowIrreversible || t.snapshots != nil }

func (t *target) fixOf(ctx context.Context, r rule) (fix, error) {
	if t.fixes == nil {
		generate := append([]string{"oscap", "xccdf", "generate", "fix", "--fix-type", "bash"}, t.arguments...)
		script, err := t.Output(ctx, host.Cmd(generate...))
		if err != nil {
			return fix{}, fmt.Errorf("OpenSCAP cannot give the content's fixes: %w", err)
		}
		t.fixes = splitFixes(script)
	}
	return newFix(t.fixes[r.fullID], slices.Concat(r.requires...)), nil
}
