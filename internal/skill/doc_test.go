package skill

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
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
