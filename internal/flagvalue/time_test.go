package flagvalue

import (
	"testing"
	"time"
)

func TestDeadlines(t *testing.T) {
	now := time.Date(2026, 3, 1, 23, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, "04:30": 330 * time.Minute, "23:30": 30 * time.Minute, "22:59": -time.Minute,
		"2026-03-02 23:00": 24 * time.Hour, "2026-03-02t01:00:00+01:00": time.Hour,
	} {
		if got, err := parseDeadline(text, now); err != nil || got.Sub(now) != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	if _, err := parseDeadline("dawn", now); err == nil {
		t.Error("dawn is taken for a time")
	}
}
