package flagvalue

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A Size is a flag that takes a number of bytes.
type Size int64

// String implements [pflag.Value].
func (s *Size) String() string { return strings.ReplaceAll(humanize.IBytes(uint64(*s)), " ", "") }

// Type implements [pflag.Value].
func (s *Size) Type() string { return "size" }

// Set implements [pflag.Value].
func (s *Size) Set(text string) error {
	text = strings.TrimSpace(text)
	n, err := humanize.ParseBytes(text)
	// A bare 512 is more likely meant as megabytes than as bytes.
	if err != nil || n > math.MaxInt64 || n > 0 && n < 1<<20 && strings.Trim(text, "0123456789.,") == "" {
		return errors.New("use a size with its unit, such as 512MiB or 4GB, or 0 for no limit")
	}
	*s = Size(n)
	return nil
}

// A Timeout is a flag that takes a duration.
type Timeout time.Duration

// String implements [pflag.Value].
func (t *Timeout) String() string { return time.Duration(*t).String() }

// Type implements [pflag.Value].
func (t *Timeout) Type() string { return "duration" }

// Set implements [pflag.Value].
func (t *Timeout) Set(text string) error {
	d, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil || d < 0 {
		return errors.New("use a time with its unit, such as 90s or 10m, or 0 for no limit")
	}
	*t = Timeout(d)
	return nil
}
