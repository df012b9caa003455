package sbom

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/resolver/version"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// publishedSchema reads CycloneDX 1.6's schema from the library's module.
func publishedSchema(t *testing.T) *jsonschema.Schema {
	const base = "http://cyclonedx.org/schema/"
	module := must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go").Output())
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	for name, file := range map[string]string{"bom-1.6": "bom-1.6.schema.json", "spdx": "spdx.schema.json", "jsf-0.82": "jsf-0.82.schemax.json"} {
		data := must(os.ReadFile(filepath.Join(strings.TrimSpace(string(module)), "schema", file)))
		if err := compiler.AddResource(base+name+".schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(data)))); err != nil {
			t.Fatal(err)
		}
	}
	return must(compiler.Compile(base + "bom-1.6.schema.json"))
}

func TestEverySourceFitsThePublishedSchema(t *testing.T) {
	schema, digest := publishedSchema(t), artifact.DigestOf(nil)
	skills := []Skill{
		{Entry: &lockfile.Entry{Name: "财务/汇总", Registry: "default", Digest: digest, Patch: digest, Dependencies: []string{"oak/memo"}},
			License: "mit", RegistryURL: "https://skills.example.com", SourceURL: "/srv/my kit", PatchFile: "patches/a b.patch"},
		{Entry: &lockfile.Entry{Name: "oak/memo", Git: "git@example.com:oak/kit.git", Path: "my skills/memo", Commit: strings.Repeat("a", 40)}, License: "See LICENSE.txt"},
		{Entry: &lockfile.Entry{Name: "acme/pdf", OCI: "example.com:5000/acme/pdf", Digest: digest}},
		{Entry: &lockfile.Entry{Name: "local/notes", Path: "notes"}},
	}
	for _, s := range skills {
		s.Version, s.Content = version.MustParse("1.0.0+build"), digest
	}
	for _, project := range []Project{{Name: "empty"}, {Name: "full", Direct: []string{"财务/汇总"}, Skills: skills}} {
		var document bytes.Buffer
		if err := project.Write(&document); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(&document))); err != nil {
			t.Errorf("%s: %v", project.Name, err)
		}
	}
}

func TestGitAddressesBecomeURLs(t *testing.T) {
	for address, want := range map[string]string{
		"https://example.com/oak/kit.git": "https://example.com/oak/kit.git",
		"git@example.com:oak/kit.git":     "ssh://git@example.com/oak/kit.git",
		"example.com:/srv/my kit":         "ssh://example.com/srv/my%20kit",
		"git@[::1]:kit":                   "ssh://git@[::1]/kit",
		"/srv/my kit":                     "file:///srv/my%20kit",
		"file:///srv/my kit":              "file:///srv/my%20kit",
		"example.com/oak/kit":             "example.com/oak/kit",
	} {
		if got := asURL(address); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}
