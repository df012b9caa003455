package registry_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/testenv"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/front"
	"github.com/skillpkg/skillpkg/registry/registrytest"
)

func TestExportsInNamespacesNamedLikeRoutes(t *testing.T) {
	t.Parallel()
	r, repo := registrytest.StartWith(t, registry.Config{HTTP: registry.HTTP{Config: front.Config{PublicURL: "https://skills.example.com"}}}), kit(t)
	contains(t, ask(r, "GET /v2/").Header().Get("WWW-Authenticate"), `realm="https://skills.example.com/`)
	unzip := func(path, digest string) fs.FS {
		data := ask(r, "GET "+path).Body.Bytes()
		equal(t, path, string(artifact.DigestOf(data)), digest)
		return must(zip.NewReader(bytes.NewReader(data), int64(len(data))))
	}
	for _, namespace := range []string{"oak", "v2", "api", "skills", "assets", "metrics", "search"} {
		r.Publish(repo.URL(), namespace)
		var lists struct {
			Skills  []struct{ URL, Digest string }
			Plugins []struct{ Source struct{ URL, SHA256 string } }
		}
		folder := "/" + namespace + "/.well-known/agent-skills/"
		for _, path := range []string{folder + "index.json", "/" + namespace + "/marketplace.json"} {
			if err := json.Unmarshal(ask(r, "GET "+path).Body.Bytes(), &lists); err != nil {
				t.Fatal(path, err)
			}
		}
		contains(t, string(must(fs.ReadFile(unzip(folder+lists.Skills[1].URL, lists.Skills[1].Digest), "SKILL.md"))), "Write a memo.")
		source := lists.Plugins[1].Source
		contains(t, source.URL, "https://skills.example.com/"+namespace+"/")
		plugin := unzip(source.URL, "sha256:"+source.SHA256)
		contains(t, string(must(fs.ReadFile(plugin, ".claude-plugin/plugin.json"))), `"name":"memo","version":"1.0.0"`)
		contains(t, string(must(fs.ReadFile(plugin, "skills/memo/SKILL.md"))), "Write a memo.")
		equal(t, "its OCI route", ask(r, "GET /v2/"+namespace+"/memo/tags/list").Code, http.StatusOK)
	}
}

func TestExportsLeaveOutThePrivateAndTheWithdrawn(t *testing.T) {
	t.Parallel()
	r, repo := registrytest.Start(t), kit(t)
	r.Add(api.AddRepo{URL: repo.URL(), Namespace: "secret"})
	repo.Write("memo/more.md", "More.")
	repo.Release("v1.1.0")
	r.Publish(repo.URL(), "oak")
	for _, path := range []string{"/marketplace.json", "/.well-known/agent-skills/index.json", "/.well-known/agent-skills/memo@1.0.0.zip", "/.claude-plugin/memo@1.0.0.zip"} {
		private, missing := ask(r, "GET /secret"+path), ask(r, "GET /nobody"+path)
		equal(t, path, fmt.Sprint(private.Code, private.Header(), private.Body), fmt.Sprint(http.StatusNotFound, missing.Header(), missing.Body))
		equal(t, path, ask(r, "HEAD /oak"+path).Code, http.StatusOK)
	}
	for _, step := range []struct{ action, version, offered string }{{"deprecate", "1.1.0", "memo@1.1.0"}, {"yank", "1.1.0", "memo@1.0.0"}, {"revoke", "1.0.0", ""}} {
		change := fmt.Sprintf(`POST %s {"name":"oak/memo","version":%q,"action":%q,"reason":"bad"}`, api.StatusPath, step.version, step.action)
		equal(t, step.action, ask(r, change, "Authorization", "Bearer "+r.Token).Code, http.StatusOK)
		index := ask(r, "GET /oak/.well-known/agent-skills/index.json").Body.String()
		contains(t, index, step.offered)
		equal(t, "memo is offered after "+step.action, strings.Contains(index, "memo@"), step.offered != "")
	}
	equal(t, "a revoked archive", ask(r, "GET /oak/.claude-plugin/memo@1.0.0.zip").Code, http.StatusNotFound)
}

func TestTheSkillsCLIInstallsFromTheIndex(t *testing.T) {
	t.Parallel()
	peers := os.Getenv("SKILLPKG_PEERS")
	program := filepath.Join(peers, "node_modules", ".bin", "skills")
	if _, err := os.Stat(program); err != nil {
		testenv.Missing(t, "the skills CLI in SKILLPKG_PEERS (see `make peers`)")
	}
	r, repo, long := registrytest.Start(t), kit(t), "notes/"+strings.Repeat("long-", 25)+"报表.md"
	repo.Write("memo/"+long, "Kept.")
	repo.Skill("sum", "数据汇总", "Sum up.")
	repo.Skill("wordy", "snake_case", strings.Repeat("Say more. ", 150))
	repo.Release("v1.1.0")
	r.Publish(repo.URL(), "oak")
	cmd := exec.CommandContext(t.Context(), program, "add", r.URL+"/oak", "-s", "*", "-a", "claude-code", "-y")
	cmd.Dir = t.TempDir()
	cmd.Env = append(rig.Env(t.TempDir()), "DISABLE_TELEMETRY=1", "PATH="+filepath.Join(peers, "node", "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	installed, _ := filepath.Glob(filepath.Join(cmd.Dir, ".claude", "skills", "*", "SKILL.md"))
	if err != nil || len(installed) != 4 {
		t.Fatalf("%v, with %v installed\n%s", err, installed, out)
	}
	equal(t, long, string(must(os.ReadFile(filepath.Join(cmd.Dir, ".claude", "skills", "memo", long)))), "Kept.")
}
