package flow

// RunsUnnamed reports whether a direct dependency may run though no import names it: it
// generates the code that runs, or compiled code calls it.
func RunsUnnamed(name string) bool { return generators[name] || compilerRuntimes[name] }
