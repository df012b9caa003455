package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpkg/skillpkg/internal/scaffold"
)

// twoHundredSkills writes skills of 8 KB with links, and in one of four a schema, a script and
// an example. The real ones would not do: they have errors, and a run must succeed.
func twoHundredSkills(t *trial) error {
	body := strings.Repeat("\nRead each file, check the `result`, and see [this page](SKILL.md) for the rest.", 100)
	for i := range 200 {
		dir := filepath.Join(t.project, "skills", fmt.Sprint("job-", i))
		if _, err := scaffold.Create(dir, scaffold.Parts{Full: i%4 == 0}); err != nil {
			return err
		}
		doc := filepath.Join(dir, "SKILL.md")
		data, err := os.ReadFile(doc)
		if err := errors.Join(err, writeFile(doc, string(data)+body)); err != nil {
			return err
		}
	}
	return nil
}
