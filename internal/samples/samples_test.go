package samples_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/samples"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCommitsAreTheSameEachTime(t *testing.T) {
	repos, err := samples.Load()
	check(t, err)
	var refs [2]string
	for i := range refs {
		parent := t.TempDir()
		_, err := repos[0].Create(parent)
		check(t, err)
		refs[i], err = rig.Git(filepath.Join(parent, repos[0].Name), time.Now(), "show-ref", "--tags")
		check(t, err)
		t.Setenv("TZ", "Asia/Tokyo")
		t.Setenv("GIT_AUTHOR_NAME", "Another")
	}
	if refs[0] != refs[1] {
		t.Errorf("first:\n%s\nsecond:\n%s", refs[0], refs[1])
	}
}

func TestRunnableSkillsGiveTheirExamples(t *testing.T) {
	testenv.Tool(t, "python3")
	for _, dir := range []string{"text/2/reading-time", "finance/4/skills/loan-payment"} {
		dir = filepath.Join("../../testdata/samples", dir)
		data, err := os.ReadFile(filepath.Join(dir, "skill.toml"))
		check(t, err)
		config, err := skill.ParseConfig(data)
		check(t, err)
		examples, _ := filepath.Glob(filepath.Join(dir, "examples", "*.json"))
		if len(examples) == 0 {
			t.Errorf("%s has no examples", dir)
		}
		for _, path := range examples {
			var example struct {
				Input  json.RawMessage
				Output map[string]float64
			}
			data, err := os.ReadFile(path)
			check(t, err)
			check(t, json.Unmarshal(data, &example))
			cmd := exec.Command(config.Run.Command[0], config.Run.Command[1:]...)
			cmd.Dir, cmd.Stdin = dir, bytes.NewReader(example.Input)
			out, err := cmd.Output()
			check(t, err)
			var got map[string]float64
			check(t, json.Unmarshal(out, &got))
			if !reflect.DeepEqual(got, example.Output) {
				t.Errorf("%s: got %v, want %v", path, got, example.Output)
			}
		}
	}
}
