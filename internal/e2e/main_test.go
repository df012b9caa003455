package e2e

import (
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skillpkg/skillpkg/internal/rig"
)

var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "skillpkg-e2e-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

var buildOnce = sync.OnceValue(func() error {
	root, err := rig.Checkout()
	if err != nil {
		return err
	}
	// go test reuses a result until a file or folder that the test opened has
	// changed, and it cannot see what go build opens.
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || path == filepath.Join(root, "bin")) {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		return err
	}
	return rig.Build(binDir)
})

// binaries returns the folder of the two programs, built once a run.
func binaries(t testing.TB) string {
	t.Helper()
	check(t, buildOnce())
	return binDir
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// clientImports returns what each package of cmd/skillpkg imports.
func clientImports(t *testing.T) map[string][]string {
	t.Helper()
	binaries(t) // so that a change to any import runs the test again
	out, err := exec.Command("go", "list", "-buildvcs=false", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../../cmd/skillpkg").Output()
	check(t, err)
	imports := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		imports[words[0]] = words[1:]
	}
	if imports["github.com/spf13/cobra"] == nil {
		t.Fatalf("go list did not list the client's packages:\n%s", out)
	}
	return imports
}

// Start-up is most of a small install, and the server's libraries would triple it.
func TestClientLinksNoServerLibrary(t *testing.T) {
	t.Parallel()
	for pkg := range clientImports(t) {
		for _, banned := range []string{"gin-gonic/", "blevesearch/", "alecthomas/chroma", "sqlite", "jackc/", "lib/pq", "go-sql-driver/"} {
			if strings.Contains(pkg, banned) {
				t.Errorf("cmd/skillpkg links %s", pkg)
			}
		}
	}
}
