package flagvalue

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"salve/internal/host"
)

// A Deadline is a flag that takes a time of day, a date and time, or a duration.
type Deadline time.Time

// Type implements pflag.Value.
func (d *Deadline) Type() string { return "time" }

// String implements pflag.Value.
func (d *Deadline) String() string {
	if time.Time(*d).IsZero() {
		return ""
	}
	return time.Time(*d).Format(time.RFC3339)
}

// Set implements pflag.Value.
func (d *Deadline) Set(text string) error {
	at, err := parseDeadline(strings.TrimSpace(text), time.Now())
	*d = Deadline(at)
	return err
}

// longestWindow is how far ahead a time of day may lie. Otherwise a run that
// starts just after its window has closed would get a whole day.
const longestWindow = 12 * time.Hour

func parseDeadline(text string, now time.Time) (time.Time, error) {
	if length, err := time.ParseDuration(text); err == nil {
		return now.Add(length), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if at, err := time.ParseInLocation(layout, strings.ToUpper(text), now.Location()); err == nil {
			return at, nil
		}
	}
	for _, layout := range []string{"15:04", time.TimeOnly} {
		clock, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		for day := 1; ; day-- {
			at := time.Date(now.Year(), now.Month(), now.Day()+day, clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
			if at.Sub(now) <= longestWindow {
				return at, nil
			}
		}
	}
	return time.Time{}, errors.New("use a time of day (04:30), a date and time (2026-03-01T04:30) or a duration (90m)")
}

const day = 24 * time.Hour

// A Period is a flag that takes a duration, or a number of days.
type Period time.Duration

// Type implements pflag.Value.
func (p *Period) Type() string { return "duration" }

// String implements pflag.Value.
func (p *Period) String() string {
	if length := time.Duration(*p); length%day != 0 {
		return length.String()
	}
	return fmt.Sprintf("%dd", time.Duration(*p)/day)
}

// Set implements pflag.Value.
func (p *Period) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	length, err := time.ParseDuration(text)
	if number, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		length = time.Duration(days) * day
	}
	if err != nil || length < 0 {
		return errors.New("use a length of time, such as 30d or 12h")
	}
	*p = Period(length)
	return nil
}

// A Wait is a flag that takes a time, or a number of seconds.
type Wait time.Duration

// String implements pflag.Value.
func (p *Wait) String() string { return time.Duration(*p).String() }

// Type implements pflag.Value.
func (p *Wait) Type() string { return "duration" }

// Set implements pflag.Value.
func (p *Wait) Set(text string) error {
	d, err := host.ParseDuration(text)
	*p = Wait(d)
	return err
}
