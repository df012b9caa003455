package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/scaffold"
)

// An input is a repository of skills named s0, s1 and so on. Its tags are v1.0.0, v1.1.0 and so on.
type input struct {
	name         string
	skills, tags int
	files        func() map[string]string // more files for s0; may be nil
}

// The two inputs whose times show growth.
const fewer, more = "181 skills", "2,000 skills"

func inputs(tags int) []input {
	return []input{
		{"1 skill", 1, 2, nil},
		{fewer, 181, 2, nil},
		{more, 2000, 2, nil},
		{"60 MiB", 1, 2, func() map[string]string {
			files, noise, data := map[string]string{}, rand.NewChaCha8([32]byte{}), make([]byte, 20<<20)
			for i := range 3 {
				_, _ = noise.Read(data) // it cannot fail
				files[fmt.Sprintf("data-%d.bin", i)] = string(data)
			}
			return files
		}},
		{"4,900 files", 1, 2, func() map[string]string {
			files := map[string]string{}
			for i := range 4900 {
				files[fmt.Sprintf("references/%d/%d.md", i%70, i)] = strings.Repeat(fmt.Sprintln("Note", i), 50)
			}
			return files
		}},
		{"5,000 versions", 1, 5000, nil},
		{fmt.Sprintf("2,000 × %d tags", tags), 2000, tags, nil},
	}
}

// history has one skill in twelve point into the one before. Each later tag changes s0, and one in 200 of the others.
func (in input) history() []rig.Commit {
	commits := make([]rig.Commit, in.tags)
	for tag := range commits {
		files := map[string]string{}
		for i := range in.skills {
			if tag > 0 && i > 0 && i%200 != tag%200 {
				continue
			}
			doc := fmt.Sprintf("---\nname: s%d\ndescription: Sums up ledger %d. Use when asked for a monthly report.\n---\n%sRevision %d.\n",
				i, i, strings.Repeat("Read each file, and check the `result` against the ledger.\n", 100), tag)
			if i%12 == 1 {
				doc += fmt.Sprintf("See ../s%d/SKILL.md first.\n", i-1)
			}
			files[fmt.Sprintf("skills/s%d/SKILL.md", i)] = doc
		}
		if tag == 0 && in.files != nil {
			for path, content := range in.files() {
				files["skills/s0/"+path] = content
			}
		}
		commits[tag] = rig.Commit{Tag: fmt.Sprintf("v1.%d.0", tag), Files: files}
	}
	return commits
}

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
