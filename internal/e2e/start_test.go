//go:build gc && !go1.27

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// A new import can change the order in which packages start, and so undo internal/startup.
func TestSlowLibrariesStartOnlyWhenNeeded(t *testing.T) {
	t.Parallel()
	u := &user{t: t, project: t.TempDir(), env: append(rig.Env(t.TempDir()), "GODEBUG=inittrace=1")}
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
