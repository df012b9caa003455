package skill

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type form struct {
	Case, Folder, Text string
	Base64             []byte
	Want               struct {
		Name, Description, Error string
		AllowedTools             []string `json:"allowed_tools"`
		Dependencies             []string
	}
}

func (f form) data() []byte { return append([]byte(f.Text), f.Base64...) }

func forms(t testing.TB) []form {
	data, err := os.ReadFile("testdata/frontmatter.json")
	if err != nil {
		t.Fatal(err)
	}
	var all []form
	if err := json.Unmarshal(data, &all); err != nil {
		t.Fatal(err)
	}
	return all
}

func siblingNames(d *Doc) (names []string) {
	for _, s := range d.Siblings {
		names = append(names, s.Name)
	}
	return names
}

func TestForms(t *testing.T) {
	for _, f := range forms(t) {
		t.Run(f.Case, func(t *testing.T) {
			d, err := Parse(f.data(), f.Folder)
			if f.Want.Error != "" {
				if err == nil || !strings.Contains(err.Error(), f.Want.Error) {
					t.Fatalf("error = %v, want %q", err, f.Want.Error)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if d.Name != f.Want.Name || d.Description != f.Want.Description ||
				!slices.Equal(d.AllowedTools, f.Want.AllowedTools) || !slices.Equal(siblingNames(d), f.Want.Dependencies) {
				t.Errorf("got %+v, want %+v", d, f.Want)
			}
			renamed, err := Rename(f.data(), "2049")
			if err != nil {
				t.Fatal(err)
			}
			if r, err := Parse(renamed, f.Folder); err != nil || r.Name != "2049" || r.Description != d.Description || r.Body != d.Body {
				t.Errorf("renamed to %+v, %v", r, err)
			}
		})
	}
}

func TestRepairKeepsNestedFieldsAndLines(t *testing.T) {
	d, err := Parse([]byte("\n---\ndescription: a: b\nmetadata:\n  note: c: d\n  internal: true\nhooks:\n  Stop: []\n---\n../../up/x ../README.md $DIR/../near/x"), "memo")
	if err != nil || !d.Internal || d.Metadata["note"] != "c: d" || d.Field("hooks").Line != 8 || d.BodyLine != 10 || !slices.Equal(siblingNames(d), []string{"near"}) {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestRenameChangesOnlyTheName(t *testing.T) {
	for before, want := range map[string]string{
		"\ufeff---\r\nname: >\r\n  old\r\n# why\r\ndescription: d\r\n---\r\nname: x\xff": "\ufeff---\r\nname: new\r\n# why\r\ndescription: d\r\n---\r\nname: x\xff",
		"---\nmetadata:\n  name: x\ndescription: d\n---":                                 "---\nname: new\nmetadata:\n  name: x\ndescription: d\n---",
		"---\nname: &n old\ndescription: *n\n---":                                        "",
	} {
		if got, err := Rename([]byte(before), "new"); string(got) != want {
			t.Errorf("Rename(%q) = %q, %v", before, got, err)
		}
	}
}

func TestLooseDescriptionsReadAsTyped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.StringMatching("[a-z@`][a-z :,\\[\\]{}\"'数-]{0,30}[.:]").Draw(t, "description")
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")
		d, err := Parse([]byte(strings.Join([]string{"---", "description: " + want, "name: memo", "---"}, end)), "folder")
		if err != nil || d.Description != want || d.Name != "memo" {
			t.Fatalf("got %+v, %v", d, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, form := range forms(f) {
		f.Add(form.data())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = ParseConfig(data)
		renamed, renameErr := Rename(data, "new")
		before, err := Parse(data, "folder")
		if err != nil || renameErr != nil {
			return
		}
		if after, err := Parse(renamed, "folder"); err != nil || after.Name != "new" || after.Body != before.Body {
			t.Fatalf("renamed to %+v, %v", after, err)
		}
	})
}
