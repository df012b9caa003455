package spec

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/fault"
)

func describe(s Spec) string {
	out := [...]string{"registry", "git", "oci", "local"}[s.Kind] + " " + s.Name + s.Remote.String() + s.Repository
	for _, field := range [][2]string{{"path", s.Path}, {"range", s.Range}, {"ref", s.Ref}, {"page", s.RefAndPath}} {
		if field[1] != "" {
			out += fmt.Sprintf(" %s=%s", field[0], field[1])
		}
	}
	return strings.Replace(out, "  ", " ", 1)
}

const kit = "git https://github.com/oak/kit.git"

var digest = "sha256:" + strings.Repeat("0a", 32)

var accepted = map[string]string{
	"Finance/Summary":              "registry finance/summary",
	"a/b@>=1.2.0 <3":               "registry a/b range=>=1.2.0 <3",
	"财务/数据汇总@stable":               "registry 财务/数据汇总 range=stable",
	"./skills/a@b#c":               "local path=./skills/a@b#c",
	"..":                           "local path=..",
	`C:\skills\notes`:              `local path=C:\skills\notes`,
	"~/notes":                      "local path=/home/ada/notes",
	"oci://GHCR.io/a/pdf@^1":       "oci ghcr.io/a/pdf range=^1",
	"oci://localhost:5000/a:v1":    "oci localhost:5000/a ref=v1",
	"oci://ghcr.io/a:v1@" + digest: "oci ghcr.io/a ref=" + digest,

	"github.com/oak/kit":                                  kit,
	"GitHub.com/oak/kit.git/":                             kit,
	"github.com/oak/kit/skills/memo@^2#main":              kit + " path=skills/memo range=^2 ref=main",
	"github.com/oak/kit#memo@1.2.3":                       kit + " ref=memo@1.2.3",
	"github.com/oak/kit/@scope/memo#feature/x":            kit + " path=@scope/memo ref=feature/x",
	"github.com/oak/kit/src/memo":                         kit + " path=src/memo",
	"git+https://github.com/oak/kit.git":                  kit,
	"https://github.com/oak/kit?tab=readme-ov-file#usage": "git https://github.com/oak/kit",
	"https://github.com/oak/kit/skills/memo":              "git https://github.com/oak/kit path=skills/memo",
	"bot:SECRET@github.com/oak/kit@2":                     kit + " range=2",
	"SECRET@github.com/oak/kit":                           kit,
	"https://bot:SECRET@github.com/oak/kit.git":           kit,
	"gitlab.com/oak/tools/kit":                            "git https://gitlab.com/oak/tools/kit.git",
	"git.example.com:8443/oak/kit/memo":                   "git https://git.example.com:8443/oak/kit.git path=memo",
	"https://example.com/a/b/kit//sub/path@^1":            "git https://example.com/a/b/kit path=sub/path range=^1",
	"git://127.0.0.1/kit.git/sub/path":                    "git git://127.0.0.1/kit.git path=sub/path",
	"ssh://git@example.com:2222/oak/kit#v1":               "git ssh://git@example.com:2222/oak/kit ref=v1",
	"git@github.com:oak/kit.git/memo@^1":                  "git git@github.com:oak/kit.git path=memo range=^1",
	"git@example.com:kit@^1":                              "git git@example.com:kit range=^1",
	"git@example.com:/srv/kit":                            "git git@example.com:/srv/kit",
	"git@example.com:kit#memo@1.0.0":                      "git git@example.com:kit ref=memo@1.0.0",
	"work:kit.git@^1":                                     "git work:kit.git range=^1",
	"work:oak/kit":                                        "git work:oak/kit",
	"bot:SECRET@example.com:oak/kit":                      "git bot@example.com:oak/kit",
	"file:///srv/kit@1.0.0":                               "git file:///srv/kit range=1.0.0",
	"file:///srv/kit/.git//memo":                          "git file:///srv/kit/.git path=memo",

	"https://github.com/oak/kit/tree/feature/x/skills/":                  kit + " page=feature/x/skills",
	"github.com/oak/kit/tree/memo@1.0.0":                                 kit + " page=memo@1.0.0",
	"https://github.com/oak/kit/blob/main/%E8%B4%A2/SKILL.md?plain=1#L3": kit + " page=main/财/SKILL.md",
	"https://github.com/oak/kit/releases/tag/v1.0.0":                     kit + " page=v1.0.0",
	"https://raw.githubusercontent.com/oak/kit/refs/heads/main/SKILL.md": kit + " page=refs/heads/main/SKILL.md",
	"https://gitlab.com/a/b/kit/-/tree/main/memo?ref_type=heads":         "git https://gitlab.com/a/b/kit.git page=main/memo",
	"https://codeberg.org/oak/kit/src/branch/a/b/memo":                   "git https://codeberg.org/oak/kit.git page=a/b/memo",
	"https://example.com/gitea/oak/kit/src/tag/v1/memo":                  "git https://example.com/gitea/oak/kit.git page=v1/memo",
	"https://dev.azure.com/oak/p/_git/kit?path=/a/b&version=GBmain":      "git https://dev.azure.com/oak/p/_git/kit path=a/b ref=main",
}

var refused = map[string]string{ // to words of the error or its hints
	"":                    "empty",
	"summary":             "finance/summary",
	"a/b@":                "nothing follows",
	"a/b@^^1":             "range",
	"oak/kit/skills/memo": "write github.com/oak/kit/skills/memo",
	"oak/kit#v1":          "write github.com/oak/kit#v1",
	"github:oak/kit":      "write github.com/oak/kit",
	"github:oak/kit@^1":   "write github.com/oak/kit@^1",
	"github:oak/kit.git":  "write github.com/oak/kit.git",
	"gitlab:oak/kit":      "write gitlab.com/oak/kit",
	"path:skills/a":       "write ./skills/a",
	"@oak/memo":           "write oak/memo",
	"ghcr.io/a/pdf:v1":    "write oci://ghcr.io/a/pdf:v1",
	"github.com/oak":      "no repository",
	"~bob/x":              "full path",
	"ext::sh -c date":     "address",
	"--upload-pack=x:y":   "address",

	"github.com/oak/kit@feature/x":                "#REF",
	"github.com/oak/kit@main":                     "#REF",
	"github.com/oak/kit#^2":                       "@^2",
	"github.com/oak/kit/a/../../b":                "..",
	"oci://ghcr.io/a:v1@^1":                       "both",
	"oci://ghcr.io/a@sha256:12":                   "64",
	"oci://bot:SECRET@ghcr.io/a":                  "docker login",
	"git:https://bot:SECRET@example.com/a":        "without git:",
	"https://bot:SECRET/x@example.com/kit":        "percent-encode",
	"https://bot:12/SECRET@example.com/kit":       "percent-encode",
	"https://bot:12/SECRET.git/x@example.com/kit": "percent-encode",
	"https://bot:12#SECRET@example.com/kit":       "percent-encode",
	"https://example.com/kit?token=SECRET":        "query",
	"ftp://bot:SECRET@example.com/kit":            "http",
}

func TestParse(t *testing.T) {
	t.Setenv("HOME", "/home/ada")
	t.Setenv("USERPROFILE", "/home/ada")
	t.Setenv("GH_HOST", "example.com")
	for text, want := range accepted {
		if s, err := Parse(text); err != nil || describe(s) != want {
			t.Errorf("%q:\n got %s, %v\nwant %s", text, describe(s), err, want)
		}
	}
	for text, want := range refused {
		s, err := Parse(text)
		said := fmt.Sprint(err, fault.Hints(err))
		if fault.KindOf(err) != fault.Usage || len(fault.Hints(err)) == 0 || !strings.Contains(said, want) || strings.Contains(said, "SECRET") {
			t.Errorf("%q: got %s, %s; want %q", text, describe(s), said, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, table := range []map[string]string{accepted, refused} {
		for text := range table {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil && fault.KindOf(err) != fault.Usage {
			t.Errorf("%q: %v is no usage error", text, err)
		}
		if s.Kind == Git && (s.Remote.String() == "" || strings.Contains("/"+s.Path+"/", "/../") || s.RefAndPath != "" && s.Ref+s.Path != "") {
			t.Errorf("%q: %s", text, describe(s))
		}
	})
}
