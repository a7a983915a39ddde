package classfile

// A Service is a type, with the classes that a module provides for it.
type Service struct {
	Type      string
	Providers []string
}

// Services returns those that a module-info.class provides.
func Services(data []byte) ([]Service, error) {
	f := parse(data)
	c := &cursor{f.module, f.corrupt}
	c.take(6)             // its name, flags and version
	c.take(6 * c.count()) // what it requires
	for range 2 {         // what it exports, and what it opens
		for range c.count() {
			c.take(4)
			c.take(2 * c.count())
		}
	}
	c.take(2 * c.count()) // what it uses
	var services []Service
	for range c.count() {
		s := Service{Type: f.pool.class(c.u2())}
		for range c.count() {
			s.Providers = append(s.Providers, f.pool.class(c.u2()))
		}
		services = append(services, s)
	}
	if *f.corrupt {
		return nil, ErrCorrupt
	}
	return services, nil
}
