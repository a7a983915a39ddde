package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"salve/internal/report"
)

//go:embed all:pages static
var files embed.FS

// pages are by name. Each has the layout and the shared parts.
type pages map[string]*template.Template

var functions = template.FuncMap{
	"safe":    func(text any) string { return report.Safe(fmt.Sprint(text)) },
	"lines":   safeLines,
	"link":    link,
	"number":  grouped,
	"ago":     ago,
	"stamp":   func(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") },
	"clock":   func(t time.Time) string { return t.Local().Format(time.TimeOnly) },
	"join":    strings.Join,
	"words":   func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
	"percent": func(share float64) string { return strconv.FormatFloat(100*share, 'f', 0, 64) },
	"result":  report.RunResult,
}

func parsePages() (pages, error) {
	names, err := fs.Glob(files, "pages/[^_]*.html")
	all := pages{}
	for _, name := range names {
		page, err := template.New("_layout.html").Funcs(functions).ParseFS(files, "pages/_*.html", name)
		if err != nil {
			return nil, err
		}
		all[strings.TrimSuffix(path.Base(name), ".html")] = page
	}
	return all, err
}

// A view is what the layout needs, and the page's own Data.
type view struct {
	Title, Section string
	// Live has the page's script fetch it again and again.
	Live bool
	Data any

	Version string
	address *url.URL
}

// Asked returns a parameter of the request.
func (v view) Asked(name string) string { return v.address.Query().Get(name) }

// With returns this page's address with other parameters, and from its list's start.
func (v view) With(pairs ...any) string {
	query := v.address.Query()
	query.Del("offset")
	return address(v.address.Path, query, pairs)
}

func link(path string, pairs ...any) string { return address(path, url.Values{}, pairs) }

func address(path string, query url.Values, pairs []any) string {
	for i := 1; i < len(pairs); i += 2 {
		name, value := fmt.Sprint(pairs[i-1]), fmt.Sprint(pairs[i])
		if query.Set(name, value); value == "" {
			query.Del(name)
		}
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

func (s *server) page(w http.ResponseWriter, r *http.Request, name string, v view) error {
	return s.render(w, r, http.StatusOK, name, v)
}

func (s *server) render(w http.ResponseWriter, r *http.Request, status int, name string, v view) error {
	v.Version, v.address = s.Version, r.URL
	var out bytes.Buffer
	if err := s.pages[name].Execute(&out, v); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = out.WriteTo(w) // The client may be gone.
	return nil
}

func serveStatic(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("file")
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		return errNotFound
	}
	if name == "style.css" {
		content = append([]byte(report.BaseStyle), content...)
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return nil
}

// safeLines is [report.Safe] for text whose lines matter.
func safeLines(text string) string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\t", "    "), "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = report.Safe(strings.TrimSuffix(line, "\r"))
	}
	return strings.Join(lines, "\n")
}

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < 2*time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%d hours ago", age/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", age/(24*time.Hour))
	}
}
