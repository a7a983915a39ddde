package stig

// RestoresLoseData reports whether the way back is a snapshot of the whole host.
func (s *Skill) RestoresLoseData() bool { return s.settings.Host.Snapshot != "" }
