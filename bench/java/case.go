package main

import (
	"embed"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/tools/txtar"
)

//go:embed cases/*.txtar
var cases embed.FS

// An application is a built checkout, with the case that uses it.
type application struct {
	// name is the checkout's folder, and dir its absolute path.
	name, dir string
	// The comment of the workload is a [script]. Its files are written to $WORK.
	workload *txtar.Archive
}

// openApplication finds a checkout's case by the artifactId in its POM.
func openApplication(dir string) (application, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return application{}, err
	}
	text, err := os.ReadFile(filepath.Join(dir, "pom.xml"))
	if err != nil {
		return application{}, err
	}
	var pom struct {
		ID string `xml:"artifactId"`
	}
	if err := xml.Unmarshal(text, &pom); err != nil {
		return application{}, fmt.Errorf("%s: %w", dir, err)
	}
	workload, err := cases.ReadFile("cases/" + pom.ID + ".txtar")
	if err != nil {
		return application{}, fmt.Errorf("%s has no case: write bench/java/cases/%s.txtar", dir, pom.ID)
	}
	app := application{name: filepath.Base(dir), dir: dir, workload: txtar.Parse(workload)}
	if _, err := os.Stat(app.classes()); err != nil {
		return application{}, fmt.Errorf("%s is not built: %w", dir, err)
	}
	return app, nil
}

func (a application) classes() string { return filepath.Join(a.dir, "target", "classes") }
