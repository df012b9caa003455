package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// PublishOptions say what to release.
type PublishOptions struct {
	Checkout  string
	Version   string         // a version, major, minor or patch; "" is the smallest honest step, or 0.1.0 at first
	Skill     string         // release only this skill, folder or plugin
	Backport  bool           // allow a version below the newest
	Remote    string         // git's name for it; by default the branch's, else origin
	TagPrefix string         // the one scheme to follow, unless the registry names it
	Namespace string         // needed only if several follow the repository
	Registry  *remote.Client // may be nil

	AllowSmallerBump bool // than the changes call for
}

// A Publication is a tag on its way to a registry: Prepare, Push, then Await.
type Publication struct {
	Tag       string    `json:"tag"`
	Version   string    `json:"version"`
	Commit    string    `json:"commit"`
	Remote    string    `json:"remote"`
	Namespace string    `json:"namespace,omitempty"` // empty if no registry is known to follow the repository
	Signed    bool      `json:"signed"`
	Pushed    bool      `json:"pushed"`
	Skills    []Outcome `json:"skills"`
	Warnings  []string  `json:"warnings,omitempty"`

	Changes []Change `json:"changes,omitempty"` // of the skills that were released before

	URL string `json:"url"` // of the remote, without credentials

	dir      string
	registry *remote.Client
	before   api.Progress
}

// An Outcome is what became of one skill.
type Outcome struct {
	Name    string `json:"name"` // without its namespace
	Path    string `json:"path"`
	Page    string `json:"page,omitempty"`    // once it is published
	Skipped string `json:"skipped,omitempty"` // the registry's reason
}

// Prepare works out the tag for the checkout's HEAD and checks it. It changes nothing.
func Prepare(ctx context.Context, o PublishOptions) (*Publication, error) {
	c, err := openCheckout(ctx, o.Checkout)
	if err != nil {
		return nil, fault.Hint(errors.New(err.Error()), "run this in the git checkout of your skills")
	}
	defer c.objects.Close()
	p := &Publication{dir: o.Checkout, registry: o.Registry}
	if p.Commit, err = c.cleanHead(ctx); err != nil {
		return nil, err
	}
	if p.Remote, p.URL, err = c.remote(ctx, o.Remote); err != nil {
		return nil, err
	}
	if err := p.findNamespace(ctx, o.Namespace); err != nil {
		return nil, err
	} else if p.Namespace != "" {
		o.TagPrefix = p.before.TagPrefix
	}
	if err := p.chooseTag(ctx, c, o); err != nil {
		return nil, err
	}
	if err := c.check(ctx, p, index.WalkOptions{Namespace: cmp.Or(p.Namespace, "local"), TagPrefix: o.TagPrefix}); err != nil {
		return nil, err
	}
	if p.Signed = c.signs(ctx); p.before.SignedTags && !p.Signed {
		return nil, fault.Hint(fmt.Errorf("namespace %s takes only signed tags, and git is not set up to sign", p.Namespace),
			"set user.signingKey, and run `git config tag.gpgSign true`")
	}
	if branches, err := c.ask(ctx, "branch", "--remotes", "--contains", p.Commit); err == nil && branches == "" {
		p.Warnings = append(p.Warnings, "this commit is on no pushed branch; only its tag is pushed, so `git push` as well")
	}
	return p, nil
}

func (c *checkout) cleanHead(ctx context.Context) (string, error) {
	changes, err := c.ask(ctx, "status", "--porcelain", "--untracked-files=normal")
	if err != nil {
		return "", err
	} else if changes != "" {
		lines := strings.Split(changes, "\n")
		err := fault.Detail(errors.New("the checkout has changes that the tag would lack"), lines[:min(len(lines), 10)]...)
		return "", fault.Hint(err, "commit them, or `git stash --include-untracked`")
	}
	head, err := c.ask(ctx, "rev-parse", "--verify", "HEAD^{commit}")
	if err != nil {
		return "", fault.Hint(errors.New("the repository has no commit"), "commit a folder with a SKILL.md")
	}
	return head, nil
}

// remote returns the name of the remote to push to, and its address without credentials.
func (c *checkout) remote(ctx context.Context, name string) (_, url string, err error) {
	if name == "" {
		branch, _ := c.ask(ctx, "branch", "--show-current")
		for _, key := range []string{"branch." + branch + ".pushRemote", "remote.pushDefault", "branch." + branch + ".remote"} {
			if value, _ := c.ask(ctx, "config", key); name == "" && value != "." {
				name = value
			}
		}
		name = cmp.Or(name, "origin")
	}
	if url, err = c.ask(ctx, "config", "remote."+name+".url"); err != nil {
		return "", "", fault.Hint(fault.NotFound.New("the checkout has no remote named %s to push a tag to", name), "`git remote add origin URL`, or name one with --remote")
	}
	if top, err := c.ask(ctx, "rev-parse", "--show-toplevel"); err == nil && !filepath.IsAbs(url) {
		if _, err := os.Stat(filepath.Join(top, url)); err == nil {
			url = filepath.Join(top, url)
		}
	}
	parsed, err := gitremote.Parse(url)
	return name, parsed.String(), err
}

// signs reports whether git is set up to sign. One who signs commits has a key, and means it for tags too.
func (c *checkout) signs(ctx context.Context) bool {
	setting := func(key string) string {
		value, _ := c.ask(ctx, "config", "--type=bool", key)
		return value
	}
	return setting("tag.forceSignAnnotated") == "true" || cmp.Or(setting("tag.gpgSign"), setting("commit.gpgSign")) == "true"
}

// tags returns the release tags of the checkout and its remote, newest first, and by name where each is and its object.
func (c *checkout) tags(ctx context.Context, p *Publication, prefix string) (tags []index.Tag, places, objects map[string]string, err error) {
	places, objects = map[string]string{}, map[string]string{}
	local, err := c.ask(ctx, "for-each-ref", "--format=%(objectname)%09%(refname)", "refs/tags")
	if err != nil {
		return nil, nil, nil, err
	}
	pushed, err := c.ask(ctx, "ls-remote", "--tags", "--refs", "--", p.Remote)
	if err != nil {
		return nil, nil, nil, fmt.Errorf("cannot list the tags of %s: %w", p.URL, err)
	}
	for _, listing := range [][2]string{{"on " + p.Remote, pushed}, {"in this checkout only", local}} {
		for line := range strings.Lines(listing[1]) {
			id, name, _ := strings.Cut(strings.TrimSpace(line), "\trefs/tags/")
			if tag, ok := index.ParseTag(name, prefix); ok && places[name] == "" {
				tags, places[name], objects[name] = append(tags, tag), listing[0], id
			}
		}
	}
	slices.SortFunc(tags, func(a, b index.Tag) int { return cmp.Or(b.Version.Compare(a.Version), index.CompareTags(a, b)) })
	return tags, places, objects, nil
}

// A taken version is one that some of the skills have already.
type taken struct {
	version version.Version
	where   string
	object  string // of its tag, if it has one
	ofAll   bool   // and the tag covers every one of the skills
}

func (p *Publication) chooseTag(ctx context.Context, c *checkout, o PublishOptions) error {
	tags, places, objects, err := c.tags(ctx, p, o.TagPrefix)
	if err != nil {
		return err
	}
	commit, err := c.git.Commit(plumbing.NewHash(p.Commit))
	if err != nil {
		return err
	}
	tree := c.git.Tree(commit.Root)
	found, err := tree.Discover()
	if err != nil {
		return err
	}
	covered := func(t index.Tag, skills []*index.Skill) []*index.Skill {
		return slices.DeleteFunc(slices.Clone(skills), func(s *index.Skill) bool {
			covers, _ := tree.Covers(t, s.Name, s.Path) // check meets the same error
			return !covers
		})
	}
	if _, bare, ok := strings.Cut(o.Skill, "/"); ok && found.Find(bare) != nil {
		o.Skill = bare
	}
	start, err := stem(tags, o.TagPrefix, o.Skill, func(t index.Tag) bool { return len(covered(t, found.Skills)) == len(found.Skills) })
	if err != nil {
		return err
	}
	sample, ok := index.ParseTag(start+"1.0.0", o.TagPrefix)
	if !ok || plumbing.NewTagReferenceName(sample.Name).Validate() != nil {
		return fault.Usage.New("%q cannot start the name of a release tag", start)
	}
	skills := covered(sample, found.Skills)
	var history []taken
	for _, t := range tags {
		if n := len(covered(t, skills)); n > 0 {
			history = append(history, taken{t.Version, fmt.Sprintf("as tag %s, %s", t.Name, places[t.Name]), objects[t.Name], n == len(skills)})
		}
	}
	var names []string
	for _, s := range skills {
		names = append(names, s.Name)
	}
	published, err := p.versions(ctx, p.before, names)
	if err != nil {
		return err
	}
	for _, sk := range published {
		for _, number := range sk.Versions {
			if v, err := version.Parse(number); err == nil {
				history = append(history, taken{version: v, where: "in the registry, for " + sk.Name})
			}
		}
	}
	if p.Changes, err = c.changes(ctx, draft{tree, sample, skills}, tags, objects, o.Version, cmp.Or(p.Namespace, "local")); err != nil {
		return err
	}
	o.Version = cmp.Or(o.Version, p.honestStep(history))
	next, err := c.nextVersion(ctx, history, o, p.Commit)
	if err != nil {
		return err
	}
	p.Version, p.Tag = next.String(), start+next.String()
	return p.checkStep(next, history, o.AllowSmallerBump)
}

func (c *checkout) nextVersion(ctx context.Context, history []taken, o PublishOptions, head string) (version.Version, error) {
	latest := newest(history)
	next, isBump := step(latest.version, o.Version)
	if !isBump {
		var err error
		if next, err = version.ParseLoose(o.Version); err != nil {
			return next, fault.Hint(fault.Usage.New("%q is no version", o.Version), "give one like 1.2.0, or major, minor or patch")
		}
	}
	if i := slices.IndexFunc(history, func(t taken) bool { return t.version.Compare(next) == 0 }); i >= 0 {
		return next, fault.Hint(fault.Conflict.New("version %s exists %s", next, history[i].where), "a published version never changes; `skillpkg publish patch` takes the next")
	}
	if !latest.version.IsZero() && next.Compare(latest.version) < 0 && !o.Backport {
		return next, fault.Hint(fault.Conflict.New("%s is lower than %s, which exists %s", next, latest.version, latest.where), "if it mends an older line, add --backport")
	}
	if !isBump || latest.object == "" {
		return next, nil
	}
	if commit, _ := c.ask(ctx, "rev-parse", "--verify", latest.object+"^{commit}"); commit == head && latest.ofAll {
		return next, fault.Hint(fault.Conflict.New("this commit is version %s already, %s", latest.version, latest.where), "to release it again: skillpkg publish %s", next)
	}
	if _, err := c.ask(ctx, "merge-base", "--is-ancestor", latest.object, head); err != nil {
		return next, fault.Hint(fault.Conflict.New("this commit does not build on %s, which exists %s", latest.version, latest.where),
			"`git pull --tags`, or name the version that you mean: skillpkg publish %s", next)
	}
	return next, nil
}

// Push makes the tag with the user's git and pushes it. If it fails, the checkout is as it was.
func (p *Publication) Push(ctx context.Context) error {
	c := &checkout{dir: p.dir}
	kind := "--annotate"
	if p.Signed {
		kind = "--sign"
	}
	if _, err := c.ask(ctx, "tag", kind, "--message", "Release "+p.Version, "--", p.Tag, p.Commit); err != nil {
		return fmt.Errorf("cannot make tag %s: %w", p.Tag, err)
	}
	ref := "refs/tags/" + p.Tag
	if _, err := c.ask(ctx, "push", "--quiet", "--no-follow-tags", "--", p.Remote, ref+":"+ref); err != nil {
		err = fmt.Errorf("cannot push tag %s to %s: %w", p.Tag, p.URL, err)
		if _, stuck := c.ask(context.WithoutCancel(ctx), "tag", "--delete", "--", p.Tag); stuck != nil {
			return fault.Hint(err, "before you try again: git tag --delete %s", p.Tag)
		}
		return fault.Hint(err, "the tag was removed from the checkout, so the same command can be run again")
	}
	p.Pushed = true
	return nil
}

func bare(name string) string {
	_, name = skill.Split(name)
	return name
}
