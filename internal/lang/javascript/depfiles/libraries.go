package depfiles

import (
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/vuln"
)

// libraries gives the npm name of well-known browser libraries, for each name that
// their files, their banners and the CDNs have for them. Keys are as [libraryKey]
// spells them.
var libraries = func() map[string]string {
	table := map[string]string{}
	for entry := range strings.FieldsSeq(`jquery=jqueryjavascriptlibrary jquery-ui jquery-migrate jquery-mobile
		jquery-validation=jqueryvalidate=jqueryvalidationplugin jquery-form=jqueryformplugin jquery.cookie=jquerycookieplugin
		blueimp-file-upload=jqueryfileupload bootstrap=twitterbootstrap bootstrap-select bootstrap-table bootbox
		angular angular-sanitize angular-resource vue vue-i18n react react-dom preact svelte ember-source=ember backbone knockout=knockoutjavascriptlibrary
		lodash underscore handlebars mustache ejs moment moment-timezone luxon dayjs axios dompurify=purify marked markdown-it showdown
		highlight.js prismjs katex mathjax mermaid d3 chart.js highcharts echarts plotly.js vega three leaflet
		datatables.net=datatables=jquerydatatables select2 sweetalert2 toastr swiper video.js tinymce ckeditor4=ckeditor quill summernote codemirror
		pdfjs-dist=pdf jspdf jszip xlsx papaparse js-yaml crypto-js js-cookie socket.io-client=socketio sockjs-client=sockjs requirejs dojo yui mootools
		htmx.org=htmx alpinejs swagger-ui popper.js gsap`) {
		names := strings.Split(entry, "=")
		for _, name := range names {
			table[libraryKey(name)] = names[0]
		}
	}
	return table
}()

// libraryKey drops what spellings of one name differ in: "Chart.js" and "chart" are one.
func libraryKey(name string) string {
	return strings.TrimSuffix(strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name)), "js")
}

// libraryName returns the npm name that a library's name most likely stands for.
func libraryName(name string) string {
	if known, ok := libraries[libraryKey(name)]; ok && !strings.HasPrefix(name, "@") {
		return known
	}
	return strings.ToLower(name)
}

// A script is a library that is loaded or copied without a package manager.
type script struct {
	// version is empty where the newest release is loaded.
	name, version string
	// guessed is set when name is not known to be the one on npm.
	guessed bool
}

func (s script) at(f lockfile.File, line int, how string) vuln.Package {
	pkg := f.Package(ecosystem.NPM, line, s.name, s.version)
	pkg.Unmanaged, pkg.Unpublished, pkg.Dev = how, s.guessed, lockfile.IsForDevelopers(f.Path)
	return pkg
}

func (s script) addTo(result *lockfile.Result, f lockfile.File, line int, how string) {
	if pkg := s.at(f, line, how); s.version != "" {
		result.Packages = append(result.Packages, pkg)
	} else {
		result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: f.Path, Line: line, Name: s.name, Dev: pkg.Dev,
			Why: how + ", with no exact version; name one to have it checked"})
	}
}
