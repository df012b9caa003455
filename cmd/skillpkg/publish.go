package main

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client/author"
	"github.com/skillpkg/skillpkg/internal/console"
)

func (a *app) publishCommand() *cobra.Command {
	o := author.PublishOptions{Checkout: "."}
	var dryRun bool
	var patience time.Duration
	cmd := &cobra.Command{
		Use:   "publish [VERSION|major|minor|patch]",
		Short: "Check the skills, tag the commit, push the tag and wait for the registry",
		Long: `Check the skills at HEAD, tag the commit in the repository's own scheme, push the tag, and wait
for the registry. With no argument the version is the smallest honest step, or 0.1.0 at first.`,
		Example: "  skillpkg publish minor\n  skillpkg publish 2.0.0 --skill summary",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			o.Version = strings.Join(args, "")
			if o.Registry, err = a.connect(o.Namespace); err != nil && !errors.Is(err, errNoRegistry) {
				return err
			}
			p, err := author.Prepare(cmd.Context(), o)
			if err != nil {
				return err
			}
			for _, warning := range p.Warnings {
				a.Notef("%s %s", console.Yellow("warning:"), warning)
			}
			for _, c := range p.Changes {
				for _, reason := range c.Reasons {
					a.Notef("%s since %s: %s", c.Name, c.From.String(), reason.String())
				}
			}
			tag := "tag " + p.Tag
			if p.Signed {
				tag = "signed " + tag
			}
			if dryRun {
				a.Notef("Would push %s (commit %.12s) to %s.", tag, p.Commit, p.URL)
			} else if err := p.Push(cmd.Context()); err != nil {
				return err
			} else {
				a.Notef("Pushed %s (commit %.12s) to %s.", tag, p.Commit, p.URL)
			}
			switch {
			case o.Registry == nil:
				a.Notef("No registry is configured, so there is none to wait for. The tag installs straight from git.")
			case p.Namespace == "":
				a.Notef("%s does not follow this repository in a namespace that you can read, so there is nothing to wait for.", o.Registry.URL)
				a.Notef("%s `skillpkg login`, or have an admin run `skillpkg repo add %s --namespace NS`", console.Cyan("hint:"), p.URL)
			case !dryRun:
				err = p.Await(cmd.Context(), patience, func() {
					a.Notef("Waiting for the registry's next poll; with a publish token it would look at once.")
				})
			}
			if a.json {
				return cmp.Or(a.JSON(p), err)
			}
			for _, s := range p.Skills {
				name := strings.TrimPrefix(p.Namespace+"/"+s.Name, "/")
				if s.Skipped != "" {
					a.Printf("%s %s %s", console.Yellow("!"), name, s.Skipped)
				} else if s.Page != "" || err == nil {
					a.Printf("%s %s", console.Green("+"), strings.TrimSpace(name+" "+p.Version+" "+s.Page))
				}
			}
			return err
		},
	}
	cmd.Flags().StringVar(&o.Skill, "skill", "", "release only the skill, folder or plugin of this `NAME`")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check and show the tag, but do not make it")
	cmd.Flags().BoolVar(&o.Backport, "backport", false, "allow a version below the newest")
	cmd.Flags().BoolVar(&o.AllowSmallerBump, "allow-smaller-bump", false, "allow a smaller step than the changes call for")
	cmd.Flags().StringVar(&o.Remote, "remote", "", "the git remote's `NAME` (default: the branch's, else origin)")
	cmd.Flags().StringVar(&o.Namespace, "namespace", "", "the `NAMESPACE` to wait for, if several follow the repository")
	cmd.Flags().StringVar(&o.TagPrefix, "tag-prefix", "", "the tag `PREFIX` to follow, where no registry names one")
	cmd.Flags().DurationVar(&patience, "wait", 3*time.Minute, "how long to wait for the registry")
	a.registryFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}
