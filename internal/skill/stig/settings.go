package stig

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"salve/internal/host"
	"salve/internal/status"
)

// DefaultLockoutTimer is how long a host waits for a new login, unless set.
const DefaultLockoutTimer = 90 * time.Second

// shortestLockoutTimer leaves the time for a login over a good connection.
const shortestLockoutTimer = 5 * time.Second

// Settings are stored with a run.
type Settings struct {
	Host      host.Settings `json:"host"`
	Profile   string        `json:"profile"`
	Content   Document      `json:"content"`
	Tailoring Document      `json:"tailoring,omitzero"`
	// Rules and SkipRules hold ids, or patterns such as "sshd_*".
	Rules             []string      `json:"rules,omitempty"`
	SkipRules         []string      `json:"skip_rules,omitempty"`
	AllowIrreversible bool          `json:"allow_irreversible,omitempty"`
	LockoutTimer      time.Duration `json:"lockout_timer,omitempty"`
}

// Check fails for settings that no run can start with.
func (s *Settings) Check() error {
	switch {
	case s.Profile == "" || s.Content.Path == "":
		return errors.New("give both --profile and --content")
	case strings.HasPrefix(s.Profile, "-"):
		return fmt.Errorf("%q is not a profile", s.Profile)
	case s.LockoutTimer < shortestLockoutTimer:
		return fmt.Errorf("--lockout-timer must be at least %s", shortestLockoutTimer)
	}
	for _, pattern := range slices.Concat(s.Rules, s.SkipRules) {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return fmt.Errorf("%q is not a rule's id or a pattern", pattern)
		}
	}
	return nil
}

// FindDocuments looks up the content and the tailoring by their paths.
func (s *Settings) FindDocuments() (err error) {
	content, tailoring := s.Content.Path, s.Tailoring.Path
	if s.Content, err = findDocument(content); err != nil {
		return status.WithHint(fmt.Errorf("cannot read %s: %w", content, status.Cause(err)), "name a file here, or give its full path on the hosts")
	}
	if tailoring != "" {
		if s.Tailoring, err = findDocument(tailoring); err != nil {
			return fmt.Errorf("cannot read %s: %w", tailoring, status.Cause(err))
		}
	}
	return nil
}
