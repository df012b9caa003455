package author

import (
	"io"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

func TestEveryDifferenceIsNamed(t *testing.T) {
	pack := func(change func(*build)) build {
		b := build{
			config: artifact.Config{Namespace: "oak", Name: "memo", Version: "1.0.0"},
			origin: artifact.Origin{Commit: "abc", Tag: "v1.0.0", Path: "memo"},
			files:  []artifact.File{artifact.NewFile("SKILL.md", false, []byte("doc")), artifact.NewFile("run.sh", false, []byte("a"))},
		}
		change(&b)
		var err error
		if b.layer, err = artifact.WriteLayer(io.Discard, b.config.Name, b.files); err != nil {
			t.Fatal(err)
		}
		return b
	}
	for want, change := range map[string]func(*build){
		"":                     func(b *build) { b.origin.URL = "https://example.com/kit.git" },
		"run.sh differs":       func(b *build) { b.files[1] = artifact.NewFile("run.sh", false, []byte("b")) },
		"the mode of run.sh":   func(b *build) { b.files[1].Executable = true },
		"it lacks run.sh":      func(b *build) { b.files = b.files[:1] },
		"it adds x":            func(b *build) { b.files = append(b.files, artifact.NewFile("x", false, nil)) },
		"it is elm/memo@1.0.0": func(b *build) { b.config.Namespace = "elm" },
		"it is oak/memo@2.0.0": func(b *build) { b.config.Version = "2.0.0" },
		"it depends on":        func(b *build) { b.config.Dependencies = map[string]string{"elm/x": ""} },
		"it claims to come":    func(b *build) { b.origin.Commit = "def" },
		"its manifest or":      func(b *build) { b.config.AllowedTools = []string{"Bash"} },
	} {
		theirs := pack(change)
		head := artifact.New(theirs.config, theirs.origin, theirs.layer)
		info, err := head.Parse()
		if err != nil {
			t.Fatal(err)
		}
		got, err := pack(func(*build) {}).difference(&published{info, head, artifact.StreamOf(theirs.files)})
		if err != nil || !strings.HasPrefix(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
