package framework

import (
	"reflect"
	"testing"
)

func TestEveryListIsMerged(t *testing.T) {
	all := reflect.ValueOf(*All())
	for i := range all.NumField() {
		if all.Field(i).Len() == 0 {
			t.Errorf("%s is empty", all.Type().Field(i).Name)
		}
	}
}

func TestNames(t *testing.T) {
	names := Names{"jakarta.servlet.Filter", "java.util.*", "javax.script.ScriptEngine"}
	for name, want := range map[string]bool{
		"jakarta.servlet.Filter": true, "javax.servlet.Filter": true, "javax.servlet.FilterChain": false,
		"java.util.zip.ZipFile": true, "java.utility": false, "javax.script.ScriptEngine": true, "jakarta.script.ScriptEngine": false,
	} {
		if names.Has(name) != want {
			t.Errorf("Has(%q) is not %v", name, want)
		}
	}
}
