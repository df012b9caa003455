package tomlfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/fault"
)

func TestErrors(t *testing.T) {
	type source struct {
		Version string `toml:"version,omitempty"`
	}
	for input, want := range map[string]string{
		"\ufeff\r\nagnets = []":                 `a.toml:2: unknown key "agnets" [did you mean "agents"?]`,
		"[named.\"a/b\"]\nvresion = '1'":        `a.toml:2: unknown key "vresion" [did you mean "version"?]`,
		"[named]\n\"a/b\" = { vresion = '1' }":  `a.toml:2: unknown key "vresion" [did you mean "version"?]`,
		"[[listed]]\n[[listed]]\nvresion = '1'": `a.toml:3: unknown key "vresion" [did you mean "version"?]`,
		"listed = [{ vresion = '1' }]":          `a.toml:1: unknown key "vresion" [did you mean "version"?]`,
		"[nmed.a]\nversion = '1'":               `a.toml:1: unknown key "nmed" [did you mean "named"?]`,
		"[named]\na = { version = 1 }":          `a.toml:2: named.a.version must be text in quotes`,
		"colour = 1":                            `a.toml:1: unknown key "colour" [the keys here are agents, named, listed]`,
		"agents = 'codex'":                      `a.toml:1: agents must be a list`,
		"[named.a]\nversion = 1.2":              `a.toml:2: named.a.version must be text in quotes`,
		"[named]\na/b = '1'":                    `a.toml:2: unexpected character '/': names and ranges go in quotes`,
		"agents = ['é', “a”]":                   `a.toml:1: unexpected character '“' (U+201C)`,
		"agents =\u00a0[]":                      `a.toml:1: unexpected character '\u00a0'`,
		"\n<<<<<<< HEAD\n":                      `a.toml:2: a merge conflict`,
		"agents = []\nagents = []":              `a.toml:2: `,
		"\n\nagents = [codex]":                  `a.toml:3: `,
	} {
		var v struct {
			Agents []string           `toml:"agents"`
			Named  map[string]*source `toml:"named"`
			Listed []source           `toml:"listed"`
		}
		err := Decode("a.toml", []byte(input), &v)
		if got := fmt.Sprint(err, fault.Hints(err)); !strings.HasPrefix(got, want) {
			t.Errorf("%q:\n got %s\nwant %s", input, got, want)
		}
	}
}
