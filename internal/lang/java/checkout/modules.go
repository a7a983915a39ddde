package checkout

import (
	"bytes"
	"slices"
)

// HasCodeIn reports whether a module has source or classes of its own.
func (f *Files) HasCodeIn(module string) bool {
	isIn := func(file string) bool { return deepest(f.Folders, file) == module }
	return slices.ContainsFunc(f.Sources, isIn) || slices.ContainsFunc(f.Classes, isIn)
}

// IsApplication reports whether a module's own source is that of a Spring Boot application.
func (f *Files) IsApplication(module string) bool {
	return slices.ContainsFunc(f.Sources, func(file string) bool {
		if deepest(f.Folders, file) != module {
			return false
		}
		text, _ := f.tree.Text(file, MaxFileBytes) // one that cannot be read is named later
		return bytes.Contains(text, []byte("@SpringBootApplication"))
	})
}

// launchWords are those by which a build script makes a program that can be started.
var launchWords = []string{"mainClass", "Main-Class", "spring-boot", "org.springframework.boot"}

// BuildsCommand reports whether the build makes something to start. If not, a main method may be only a library's example.
func (f *Files) BuildsCommand() bool { return slices.ContainsFunc(launchWords, f.BuildSays) }
