package lockfile

// Positions knows the line of each key and list item of a decoded document.
type Positions struct {
	line  int
	keys  map[string]*Positions
	items []*Positions
}

// Line returns the line at a path of keys (string) and list indexes (int), as
// in Line("package", 3, "name"). Where the path leads nowhere, it returns the
// line of the last step that exists.
func (p *Positions) Line(path ...any) int {
	for _, step := range path {
		var next *Positions
		switch step := step.(type) {
		case string:
			next = p.keys[step]
		case int:
			if step >= 0 && step < len(p.items) {
				next = p.items[step]
			}
		}
		if next == nil {
			break
		}
		p = next
	}
	return p.line
}

// key returns the entry for name, which is made at line if it is new.
func (p *Positions) key(name string, line int) *Positions {
	if p.keys == nil {
		p.keys = map[string]*Positions{}
	}
	if p.keys[name] == nil {
		p.keys[name] = &Positions{line: line}
	}
	return p.keys[name]
}

func (p *Positions) addItem(line int) *Positions {
	item := &Positions{line: line}
	p.items = append(p.items, item)
	return item
}
