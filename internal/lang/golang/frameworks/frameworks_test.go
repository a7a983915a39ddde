package frameworks

import "testing"

func TestModelsAreWellFormed(t *testing.T) {
	for path, m := range models() {
		if path != Unversioned(path) {
			t.Errorf("%s has a major version, and so matches nothing", path)
		}
		if m.Kind == "" || len(m.roles)+len(m.Handler) == 0 {
			t.Errorf("the model of %s has no kind, or names nothing", path)
		}
	}
}

func TestUnversioned(t *testing.T) {
	for path, want := range map[string]string{
		"github.com/labstack/echo/v4":              "github.com/labstack/echo",
		"github.com/go-chi/chi/v5/middleware":      "github.com/go-chi/chi/middleware",
		"gopkg.in/yaml.v3":                         "gopkg.in/yaml",
		"github.com/valyala/fasthttp":              "github.com/valyala/fasthttp",
		"github.com/aws/aws-sdk-go-v2/service/sqs": "github.com/aws/aws-sdk-go-v2/service/sqs",
	} {
		if got := Unversioned(path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
