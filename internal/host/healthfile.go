package host

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// ParseHealthFile reads checks from YAML. Its errors begin with "line N: "
// where they can. An unknown key is an error, as it may be a check mistyped.
func ParseHealthFile(text []byte) (HealthPlan, error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return HealthPlan{}, errNoChecks
	} else if err != nil {
		return HealthPlan{}, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return HealthPlan{}, errors.New("it holds more than one YAML document")
	}
	if err := refuseTags(document.Content[0], strings.Split(string(text), "\n")); err != nil {
		return HealthPlan{}, err
	}

	plan := HealthPlan{Hosts: map[string]Checks{}}
	keys := plan.All.keys()
	keys["version"] = func(n *yaml.Node) error {
		if n.Value != "1" {
			return errorAt(n, "this salve reads version 1")
		}
		return nil
	}
	keys["hosts"] = func(hosts *yaml.Node) error {
		return eachPair(hosts, func(name, value *yaml.Node) error {
			var checks Checks
			if _, err := path.Match(name.Value, ""); err != nil {
				return errorAt(name, "%q is not a host name or a pattern", name.Value)
			}
			err := readKeys(value, checks.keys())
			plan.Hosts[name.Value] = checks
			return err
		})
	}
	if err := readKeys(document.Content[0], keys); err != nil {
		return HealthPlan{}, err
	}
	empty := plan.All.Empty()
	for _, checks := range plan.Hosts {
		empty = empty && checks.Empty()
	}
	if empty {
		return HealthPlan{}, errNoChecks
	}
	return plan, nil
}

var errNoChecks = errors.New("it holds no check")

// refuseTags finds a value that begins with "!". YAML takes that for a tag and
// drops it, which would turn a negated command around.
func refuseTags(n *yaml.Node, lines []string) error {
	if n.Kind == yaml.ScalarNode && n.Line <= len(lines) {
		if line := []rune(lines[n.Line-1]); n.Column <= len(line) && line[n.Column-1] == '!' {
			return errorAt(n, "put text that begins with ! in quotes")
		}
	}
	for _, child := range n.Content {
		if err := refuseTags(child, lines); err != nil {
			return err
		}
	}
	return nil
}

// readers read the values of a mapping, by key.
type readers map[string]func(*yaml.Node) error

func (c *Checks) keys() readers {
	return readers{
		"settle": readDuration(&c.Settle),
		"soak": func(n *yaml.Node) error {
			if err := readDuration(&c.Soak)(n); err != nil || c.Soak > 0 {
				return err
			}
			return errorAt(n, "give a time above 0, or turn the soak off with --soak 0")
		},
		"commands": eachEntry(func(n *yaml.Node) error {
			var check CommandCheck
			err := readShortOrLong(n, "run", &check.Run, readers{"expect": readText(&check.Expect), "timeout": readDuration(&check.Timeout)})
			c.Commands = append(c.Commands, check)
			return err
		}),
		"probes": eachEntry(func(n *yaml.Node) error {
			var probe Probe
			if err := readShortOrLong(n, "url", &probe.URL, probe.keys()); err != nil {
				return err
			}
			if _, err := probe.address("host"); err != nil {
				return errorAt(n, "%v", err)
			}
			c.Probes = append(c.Probes, probe)
			return nil
		}),
	}
}

func (p *Probe) keys() readers {
	return readers{
		"expect":  readText(&p.Expect),
		"timeout": readDuration(&p.Timeout),
		"status": func(n *yaml.Node) error {
			if p.Status, _ = strconv.Atoi(strings.TrimSpace(n.Value)); p.Status < 100 || p.Status > 599 {
				return errorAt(n, "give an HTTP status, such as 200")
			}
			return nil
		},
		"insecure": func(n *yaml.Node) error {
			if n.Decode(&p.Insecure) != nil {
				return errorAt(n, "use true or false")
			}
			return nil
		},
	}
}

// readShortOrLong reads an entry that is its main value, or a mapping with it.
func readShortOrLong(n *yaml.Node, key string, main *string, others readers) error {
	others[key] = readText(main)
	read := others[key]
	if n.Kind == yaml.MappingNode {
		read = func(n *yaml.Node) error { return readKeys(n, others) }
	}
	if err := read(n); err != nil {
		return err
	}
	if *main == "" {
		return errorAt(n, "the entry has no %s", key)
	}
	return nil
}

func readKeys(mapping *yaml.Node, keys readers) error {
	return eachPair(mapping, func(key, value *yaml.Node) error {
		if read := keys[strings.ToLower(key.Value)]; read != nil {
			return read(value)
		}
		known := slices.Sorted(maps.Keys(keys))
		return errorAt(key, "unknown key %q; use %s, and quote a command that holds a colon", key.Value, strings.Join(known, ", "))
	})
}

func eachPair(mapping *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if mapping.Kind != yaml.MappingNode && mapping.Tag != "!!null" {
		return errorAt(mapping, "expected keys and values")
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if seen[pair[0].Value] {
			return errorAt(pair[0], "%q is given twice", pair[0].Value)
		}
		seen[pair[0].Value] = true
		if err := visit(pair[0], cmp.Or(pair[1].Alias, pair[1])); err != nil {
			return err
		}
	}
	return nil
}

// eachEntry reads a list, or one entry in place of it.
func eachEntry(read func(*yaml.Node) error) func(*yaml.Node) error {
	return func(list *yaml.Node) error {
		if list.Kind != yaml.SequenceNode && list.Tag != "!!null" {
			return read(list)
		}
		for _, entry := range list.Content {
			if err := read(cmp.Or(entry.Alias, entry)); err != nil {
				return err
			}
		}
		return nil
	}
}

func readText(text *string) func(*yaml.Node) error {
	return func(n *yaml.Node) error {
		if n.Kind != yaml.ScalarNode {
			return errorAt(n, "expected text; put it in quotes if it begins with [ or {")
		}
		*text = strings.TrimSpace(n.Value)
		return nil
	}
}

func readDuration(d *time.Duration) func(*yaml.Node) error {
	return func(n *yaml.Node) (err error) {
		if *d, err = ParseDuration(n.Value); err != nil {
			return errorAt(n, "%v", err)
		}
		return nil
	}
}

// ParseDuration reads a time such as 90s or 2m. A bare number is seconds.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	d, err := time.ParseDuration(text)
	if err != nil && strings.Trim(text, "0123456789.") == "" {
		d, err = time.ParseDuration(text + "s")
	}
	if err != nil || d < 0 {
		return 0, errors.New("give a time such as 30s or 2m")
	}
	return d, nil
}

func errorAt(n *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", n.Line, fmt.Sprintf(format, args...))
}
