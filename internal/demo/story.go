package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/samples"
)

func (d *demo) publish() {
	d.chapter("Start a registry")
	d.prompt("skillpkg-registry", "serve", "--data", d.registry.Data, "--listen", d.registry.Listen)
	d.check(d.registry.Start())
	d.say("listening on %s", d.registry.URL)

	d.chapter("Publish: each git tag becomes signed OCI artifacts")
	repos, err := samples.Load()
	d.check(err)
	d.env = d.registry.AdminEnv()
	for _, repo := range repos {
		url, err := repo.Create(filepath.Join(d.dir, "git"))
		d.check(err)
		var tags []string
		for _, release := range repo.Releases {
			tags = append(tags, release.Tags...)
		}
		d.comment("The repository %s has the tags %s.", repo.Name, strings.Join(tags, ", "))
		d.skillpkg(0, "repo", "add", url, "--namespace", repo.Namespace, "--public")
	}
	d.env = nil
}

func (d *demo) serve() {
	d.chapter("The registry is up until you press Ctrl-C, which also deletes its data")
	d.say(`In a project:
  export PATH=%q:$PATH
  skillpkg init --registry %s
  skillpkg install finance/summary@^2

As its admin:
  export SKILLPKG_REGISTRY=%[2]s SKILLPKG_TOKEN=$(cat %q)`,
		d.registry.Bin, d.registry.URL, filepath.Join(d.registry.Data, "admin.token"))
	if d.err == nil {
		<-d.ctx.Done()
	}
}

func (d *demo) install() {
	d.chapter("In a new project, pin the registry's key and find a skill")
	d.skillpkg(0, "init", "--registry", d.registry.URL, "--agent", "claude-code")
	d.skillpkg(0, "search", "income and spending")

	d.chapter("Install it with its dependencies: resolved, verified and locked")
	d.skillpkg(0, "install", "finance/summary@^2")
	d.skillpkg(0, "list")
	d.cat("skillpkg.lock")
	d.files(".claude/skills")
}

func (d *demo) vendor() {
	d.chapter("Vendor the skills, and install with no registry and no cache")
	d.skillpkg(0, "vendor")
	d.check(d.registry.Stop())
	d.forget()
	d.comment("The registry is stopped. The installed skills and the cache are deleted.")
	d.skillpkg(0, "install", "--frozen")
	d.skillpkg(0, "verify")
}

func (d *demo) tamper() {
	d.chapter("A tampered artifact is refused")
	d.forget()
	d.check(rig.Flip(filepath.Join(d.project, "skillpkg-vendor"), "Explaining changes"))
	d.comment("The installed skills are deleted again, and one byte of the vendored finance/summary is changed.")
	d.writesNothing(func() { d.skillpkg(3, "install") })
	d.say("\nExit code 3, and no file was written. That is the demo; `make serve` keeps a registry up for you to try.")
}

// forget leaves what a fresh clone on a new machine would have.
func (d *demo) forget() {
	for _, path := range []string{"home", "project/.claude", "project/.skillpkg"} {
		d.check(os.RemoveAll(filepath.Join(d.dir, path)))
	}
}
