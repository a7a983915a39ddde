package host

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Route is how ssh reaches a host, where its name alone does not say. Empty
// fields are left to ssh's configuration. Its JSON is a stored format.
type Route struct {
	Address string `json:"address,omitempty"`
	User    string `json:"user,omitempty"`
	Port    string `json:"port,omitempty"`
	// KeyFile is the path of a key, which salve never reads.
	KeyFile string `json:"key_file,omitempty"`
	// Options are further arguments for ssh. They cannot override salve's own.
	Options []string `json:"options,omitempty"`
}

var userName = regexp.MustCompile(`^\w[\w.@\\-]{0,254}$`)

// Check fails for a field that ssh could take for something else.
func (r Route) Check() error {
	if _, err := strconv.ParseUint(cmp.Or(r.Port, "22"), 10, 16); err != nil {
		return fmt.Errorf("%.40q is not a port", r.Port)
	}
	if r.User != "" && !userName.MatchString(r.User) {
		return fmt.Errorf("%.40q is not a user's name", r.User)
	}
	for i := 0; i < len(r.Options); i++ {
		switch option := r.Options[i]; {
		case option == "-4", option == "-6", option == "-C", option == "-q", option == "-A":
		case len(option) < 2 || option[0] != '-' || !strings.ContainsAny(option[1:2], "oJiFlpcmbB"):
			return fmt.Errorf("salve cannot pass %.40q to ssh; write it as -o NAME=VALUE", option)
		case len(option) == 2 && i == len(r.Options)-1:
			return fmt.Errorf("ssh's %s needs a value", option)
		case len(option) == 2:
			i++
		}
	}
	if r.Address == "" {
		return nil
	}
	return CheckName(r.Address)
}

// IsZero reports whether the route says nothing.
func (r Route) IsZero() bool { return r.Address == "" && len(r.arguments()) == 0 }

func (r Route) arguments() (all []string) {
	for _, option := range [][2]string{{"-l", r.User}, {"-p", r.Port}, {"-i", r.KeyFile}} {
		if option[1] != "" {
			all = append(all, option[:]...)
		}
	}
	return append(all, r.Options...)
}

// destination returns what ssh is to call the host of that name.
func (s Settings) destination(name string) string { return cmp.Or(s.Routes[name].Address, name) }
