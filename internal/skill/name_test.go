package skill

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseName(t *testing.T) {
	for typed, want := range map[string]string{
		"a/b": "a/b", "Finance/Weekly Memo": "finance/weekly-memo", "ｏａｋ/数据汇总": "oak/数据汇总", "a/हिन्दी": "a/हिन्दी", "a/cafe\u0301": "a/café",
		"a": "", "a/b/c": "", "../b": "", "a/b@2": "", "a/NUL": "", "a/com1": "", "a/m\u0435mo": "", "a/\u3164": "", "a/" + strings.Repeat("x", 65): "",
	} {
		if got, err := ParseName(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("ParseName(%q) = %q, %v", typed, got, err)
		}
	}
}

// From the OCI distribution specification.
var ociPartSyntax = regexp.MustCompile(`^[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*$`)

func checkName(t rapid.TB, raw string) {
	name, err := NormalizeName(raw)
	if err != nil {
		return
	}
	if again, err := NormalizeName(name); again != name {
		t.Fatalf("%+q gives %+q, then %+q, %v", raw, name, again, err)
	}
	back, err := FromOCIName(OCIName(name + "/" + name))
	if !ociPartSyntax.MatchString(OCIName(name)) || back != name+"/"+name {
		t.Fatalf("%+q is %q in OCI, and back %+q, %v", name, OCIName(name), back, err)
	}
}

func TestNameProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkName(t, rapid.String().Draw(t, "any"))
		checkName(t, rapid.StringOf(rapid.RuneFrom([]rune("xn_-_-1É数\u0301"))).Draw(t, "awkward"))
	})
}

func FuzzName(f *testing.F) {
	for _, seed := range []string{"_", "_a", "a___b", "a_-b", "xn--fiq", "数_据", "İ"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) { checkName(t, raw) })
}

func TestIsLitter(t *testing.T) {
	for path, want := range map[string]bool{"a/__pycache__/b": true, "b.pyc": true, "a/.DS_Store": true, ".SKILL.md.swp": true, "__init__.py": false, ".env.example": false, "a.swp": false} {
		if IsLitter(path) != want {
			t.Errorf("IsLitter(%q) = %v", path, !want)
		}
	}
}
