package vuln

import "encoding/json"

// A KEVStatus says whether CISA lists a flaw as exploited in the wild. In JSON it
// is true, false or null. Of two on one flaw, the greater stands.
type KEVStatus int

// The statuses. The zero value is KEVUnknown: the catalogue was not read.
const (
	KEVUnknown KEVStatus = iota
	KEVUnlisted
	KEVListed
)

// Listed reports whether the flaw is known to be in the catalogue.
func (s KEVStatus) Listed() bool { return s == KEVListed }

// String returns "unknown", "false" or "true".
func (s KEVStatus) String() string { return [...]string{"unknown", "false", "true"}[s] }

// MarshalJSON implements [json.Marshaler].
func (s KEVStatus) MarshalJSON() ([]byte, error) {
	if s == KEVUnknown {
		return []byte("null"), nil
	}
	return json.Marshal(s.Listed())
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *KEVStatus) UnmarshalJSON(data []byte) error {
	var listed *bool
	if err := json.Unmarshal(data, &listed); err != nil {
		return err
	}
	switch {
	case listed == nil:
		*s = KEVUnknown
	case *listed:
		*s = KEVListed
	default:
		*s = KEVUnlisted
	}
	return nil
}
