package reach

import (
	"path"
	"regexp"
	"slices"

	"salve/internal/source"
)

var pluginFolder = regexp.MustCompile(`(?i)^([\w./-]*(?:plugins?|add-?ons?|extensions?|hooks|mods|handlers|commands|adapters|drivers))(?:/|[/.]\*[\w.*]*)?$`)

// PluginFolder returns the folder that a string names, if it is one from which
// programs load what their operators add. Otherwise it returns "".
func PluginFolder(text string) string {
	if match := pluginFolder.FindStringSubmatch(text); match != nil {
		return path.Clean(match[1])
	}
	return ""
}

// WhyPluginsLack says why the plugins in a folder cannot be read, or returns "" if
// nothing shows that there are any. The folder is named in the file from, and code has that ending.
func WhyPluginsLack(tree *source.Tree, from, folder, ending string) string {
	lacks := func(dir string) bool {
		return tree.IsIgnored(dir+"/plugin"+ending) &&
			!slices.ContainsFunc(tree.Files, func(file string) bool { return source.IsBelow(file, dir) && path.Ext(file) == ending })
	}
	if lacks(folder) || lacks(path.Join(path.Dir(from), folder)) {
		return "is a folder that git ignores and the checkout lacks; triage with its files in place"
	}
	return ""
}
