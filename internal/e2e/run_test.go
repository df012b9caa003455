package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/skillpkg/skillpkg/internal/testenv"
)

// BenchmarkRun times a script alone and through `skillpkg run`, in a project of 200 skills.
func BenchmarkRun(b *testing.B) {
	testenv.Tool(b, "bwrap")
	client, dir, cache := filepath.Join(binaries(b), "skillpkg"), b.TempDir(), b.TempDir()
	run := func(b *testing.B, argv ...string) {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "SKILLPKG_CACHE="+cache)
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
	install := []string{client, "install"}
	for i := range 200 {
		name := fmt.Sprint("s", i)
		check(b, os.Mkdir(filepath.Join(dir, name), 0o755))
		for file, content := range map[string]string{
			"SKILL.md":    "---\nname: " + name + "\ndescription: Prints an object.\n---\n",
			"skill.toml":  "[run]\ncommand = ['echo', '{}']\n",
			"schema.json": `{"input": {"type": "object"}, "output": {"type": "object"}}`,
		} {
			check(b, os.WriteFile(filepath.Join(dir, name, file), []byte(content), 0o644))
		}
		install = append(install, "./"+name)
	}
	run(b, install...)
	for name, argv := range map[string][]string{"script": {"echo", "{}"}, "run": {client, "run", "s100"}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run(b, argv...)
			}
		})
	}
}
