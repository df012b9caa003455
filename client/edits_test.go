package client

import (
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/skill"
)

func TestUndoRename(t *testing.T) {
	encodings := []func(string) string{
		func(s string) string { return s },
		func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		func(s string) string { return strings.Join(strings.Split(s, ""), "\x00") + "\x00" },
	}
	for i, encode := range encodings {
		for _, nameLine := range []string{"name: memo\n", "name: \"Memo\"  # ours\n", ""} {
			base := []string{"", "\ufeff", "\xff\xfe"}[i] + encode("---\n"+nameLine+"description: Old.\n---\nname: note\n")
			edit := func(s string) string { return strings.Replace(s, encode("Old"), encode("New"), 1) }
			renamed, err := skill.Rename([]byte(base), "note")
			if err != nil {
				t.Fatal(err)
			}
			if got, err := undoRename([]byte(edit(string(renamed))), []byte(base), "note"); err != nil || string(got) != edit(base) {
				t.Errorf("got %q, %v; want %q", got, err, edit(base))
			}
			if _, err := undoRename([]byte(base), []byte(base), "note"); err == nil {
				t.Errorf("an edited name line passed: %q", base)
			}
		}
	}
}
