//go:build unix

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/rig"
)

// The tutorial's sh blocks run as written, in one shell. Each line of a text
// block must be in the output of the sh block before it.
func TestTutorial(t *testing.T) {
	t.Parallel()
	const divider = "--- end of block ---\n"
	var script strings.Builder
	var wants []string
	for _, b := range readPage(t, "../../docs/tutorial.md").blocks {
		if b.language == "sh" {
			// The shell's -e overlooks a failure on the left of &&.
			script.WriteString(strings.ReplaceAll(b.text, " && ", "\n") + "echo " + divider)
			wants = append(wants, "")
		} else {
			wants[len(wants)-1] = b.text
		}
	}

	home := t.TempDir()
	put(t, filepath.Join(home, ".gitconfig"), "[user]\nname = Reader\nemail = reader@example.com\n")
	// A file, since a pipe would stay open in the registry after a failure.
	log, err := os.Create(filepath.Join(home, "output"))
	check(t, err)
	defer log.Close()
	path := "PATH=" + binaries(t) + string(os.PathListSeparator) + os.Getenv("PATH")
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	sh := exec.CommandContext(ctx, "sh", "-ec", script.String())
	sh.Dir, sh.Env, sh.Stdout, sh.Stderr = t.TempDir(), append(rig.Env(home), path), log, log
	sh.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(t, sh.Start())
	failure := sh.Wait()
	out, err := os.ReadFile(log.Name())
	check(t, err)
	if failure != nil {
		_ = syscall.Kill(-sh.Process.Pid, syscall.SIGKILL) // the registry, if it got that far
		t.Fatalf("%v\n%s", failure, out)
	}

	outputs := strings.Split(string(out), divider)
	if len(wants) == 0 || len(outputs) != len(wants)+1 {
		t.Fatalf("%d of %d blocks ran:\n%s", len(outputs)-1, len(wants), out)
	}
	for i, want := range wants {
		for line := range strings.Lines(want) {
			if line = strings.TrimSpace(line); line != "…" && !strings.Contains(outputs[i], line) {
				t.Errorf("block %d did not print %q:\n%s", i+1, line, outputs[i])
			}
		}
	}
}
