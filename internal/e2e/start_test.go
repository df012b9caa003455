//go:build gc && !go1.27

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

// A new import can change the order in which packages start, and so undo internal/startup.
func TestSlowLibrariesStartOnlyWhenNeeded(t *testing.T) {
	t.Parallel()
	u := newcomer(t)
	u.env = append(u.env, "GODEBUG=inittrace=1")
	_, started := u.run(0, "--version")
	if !strings.Contains(started, "init github.com/spf13/cobra @") {
		t.Fatalf("the runtime did not list what started:\n%s", started)
	}
	for _, slow := range []string{"santhosh-tekuri/jsonschema/v6 @", "asaskevich/govalidator @"} {
		if strings.Contains(started, slow) {
			t.Errorf("%s started before main", slow)
		}
	}

	// Only the metaschema, which the library compiles as it starts, refuses this.
	put(t, filepath.Join(u.project, "sum", "SKILL.md"), "---\nname: sum\ndescription: Adds numbers. Use when asked for a total.\n---\nAdd them.\n")
	put(t, filepath.Join(u.project, "sum", "schema.json"), `{"input": {"minLength": -1}}`)
	if found, _ := u.run(1, "lint", "sum"); !strings.Contains(found, "not a valid JSON Schema: minLength") {
		t.Error(found)
	}
}

// By any other way, such as through a new version of a dependency, a library would be used before it has started.
func TestSlowLibrariesAreReachedOnlyWhereNeedIsCalled(t *testing.T) {
	t.Parallel()
	const module = "github.com/skillpkg/skillpkg/"
	imports := clientImports(t)
	for library, caller := range map[string]string{
		"github.com/santhosh-tekuri/jsonschema/v6": module + "internal/schema",
		"github.com/asaskevich/govalidator":        module + "internal/trust/keyless",
	} {
		if imports[library] == nil {
			t.Errorf("%s is no longer linked", library)
		}
		seen := map[string]bool{caller: true}
		var visit func(pkg, way string)
		visit = func(pkg, way string) {
			if pkg == library {
				t.Errorf("this way does not pass %s:%s", caller, way)
			} else if !seen[pkg] {
				seen[pkg] = true
				for _, next := range imports[pkg] {
					visit(next, way+"\n"+next)
				}
			}
		}
		visit(module+"cmd/skillpkg", "")
	}
}
