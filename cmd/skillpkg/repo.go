package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
)

func (a *app) repoCommand() *cobra.Command {
	return a.registryGroup("repo", "Manage the git repositories that a registry publishes",
		a.repoAddCommand(), a.repoSyncCommand(), a.repoListCommand(), a.repoRemoveCommand(), a.repoWebhookCommand())
}

func (a *app) repoAddCommand() *cobra.Command {
	var namespace, tagPrefix, replaces string
	var public, snapshots bool
	cmd := &cobra.Command{
		Use:   "add URL --namespace NS",
		Short: "Publish a repository's tags, now and as they come",
		Long: `Publish a repository's tags, now and as they come. Needs an admin of all namespaces.

Adding a repository again syncs it, and changes only the flags that you give:
--public=false makes the namespace private.`,
		Example: "  skillpkg repo add https://github.com/oak/kit.git --namespace oak --public",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			address, err := repoAddress(args[0])
			if err != nil {
				return err
			}
			request := api.AddRepo{URL: address, Namespace: namespace}
			if replaces != "" {
				if request.Replaces, err = repoAddress(replaces); err != nil {
					return err
				}
			}
			if cmd.Flags().Changed("public") {
				request.Public = &public
			}
			if cmd.Flags().Changed("snapshots") {
				request.Snapshots = &snapshots
			}
			if cmd.Flags().Changed("tag-prefix") {
				request.TagPrefix = &tagPrefix
			}
			registry, err := a.connect(namespace)
			if err != nil {
				return err
			}
			a.Progress("Fetching and indexing")
			report, err := registry.AddRepo(cmd.Context(), request)
			if err != nil {
				return err
			}
			if a.json {
				return a.JSON(report)
			}
			a.printSync(*report)
			return nil
		},
	}
	cmd.Flags().StringVar(&namespace, "namespace", "", "the `NAMESPACE` that its skills go in")
	cmd.Flags().BoolVar(&public, "public", false, "let anyone read the namespace")
	cmd.Flags().BoolVar(&snapshots, "snapshots", false, "if it has no release tag, publish the default branch when a skill changes")
	cmd.Flags().StringVar(&tagPrefix, "tag-prefix", "", "follow only tags that start with this `PREFIX`")
	cmd.Flags().StringVar(&replaces, "replaces", "", "take over the names of the removed repository at this `URL`")
	_ = cmd.MarkFlagRequired("namespace")
	return cmd
}

// repoAddress makes a path absolute, since the registry runs in another
// folder, and gives github.com/oak/kit its scheme.
func repoAddress(typed string) (string, error) {
	first, _, hasSlash := strings.Cut(filepath.ToSlash(typed), "/")
	if _, err := os.Stat(typed); err != nil {
		if typed == "" || strings.Contains(first, ":") {
			return typed, nil
		} else if hasSlash && strings.Index(first, ".") > 0 {
			return "https://" + typed, nil
		}
	}
	return filepath.Abs(typed)
}

func (a *app) repoSyncCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "sync [NS]",
		Short: "Look for new tags now, in one namespace or in all",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			namespace := strings.Join(args, "")
			registry, err := a.connect(namespace)
			if err != nil {
				return err
			}
			a.Progress("Fetching and indexing")
			reports, err := registry.Sync(cmd.Context(), namespace)
			if err != nil {
				return err
			}
			var failures []string
			for _, report := range reports {
				if report.Error != "" {
					failures = append(failures, report.Error)
				} else if !a.json {
					a.printSync(report)
				}
			}
			if a.json {
				err = a.JSON(reports)
			} else if len(reports) == 0 {
				a.noRepos()
			}
			if len(failures) > 0 {
				return fault.Hint(fault.Failed.New("%s", strings.Join(failures, "; ")),
					"what was published still installs; `skillpkg repo list` shows each repository's state")
			}
			return err
		},
	}
}

func (a *app) noRepos() {
	a.Notef("No repositories yet. Add one with `skillpkg repo add URL --namespace NS`.")
}

func (a *app) printSync(report api.SyncReport) {
	a.Printf("%s (%s) from %s", console.Bold(report.Namespace), api.Visibility(report.Public), report.URL)
	versions := 0
	for _, p := range report.Published {
		versions += len(p.Versions)
		list := strings.Join(p.Versions, ", ")
		if n := len(p.Versions); n > 6 {
			list = fmt.Sprintf("%s to %s (%d versions)", p.Versions[0], p.Versions[n-1], n)
		}
		a.Printf("  %s %s %s", console.Green("+"), p.Name, list)
	}
	for _, name := range report.Archived {
		a.Printf("  %s %s is archived: a later tag lacks it", console.Yellow("-"), name)
	}
	for _, p := range report.Problems {
		a.Printf("  %s %s", console.Yellow("!"), p.String())
	}
	summary := "Nothing new"
	if versions > 0 {
		summary = "Indexed " + console.Count(versions, "version") + " of " + console.Count(len(report.Published), "skill")
	}
	if report.IgnoredTags > 0 {
		summary += "; ignored " + console.Count(report.IgnoredTags, "other tag")
	}
	a.Printf("%s.", summary)
	if report.Versions == 0 && !report.Snapshots {
		a.Notef("%s push a tag such as v1.0.0, or add it again with --snapshots to publish its default branch", console.Cyan("hint:"))
	}
}

func (a *app) repoListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the repositories, with the state of their last sync",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			registry, err := a.connect("")
			if err != nil {
				return err
			}
			repos, err := registry.Repos(cmd.Context())
			if err != nil {
				return err
			}
			if a.json {
				return a.JSON(repos)
			} else if len(repos) == 0 {
				a.noRepos()
				return nil
			}
			var rows [][]console.Styled
			for _, repo := range repos {
				rows = append(rows, []console.Styled{
					console.Bold(repo.Namespace), console.Plain(api.Visibility(repo.Public)), console.Plain(repo.URL),
					console.Plain(console.Count(repo.Skills, "skill") + ", " + console.Count(repo.Versions, "version")), syncState(repo),
				})
			}
			a.Table([]string{"NAMESPACE", "ACCESS", "URL", "PUBLISHED", "LAST SYNC"}, rows)
			for _, repo := range repos {
				if len(repo.Problems) > 0 {
					a.Printf("")
					a.Printf("%s from %s", console.Bold(repo.Namespace), repo.URL)
				}
				shown := repo.Problems[max(0, len(repo.Problems)-10):]
				for _, p := range shown {
					a.Printf("  %s %s", console.Yellow("!"), p.String())
				}
				if more := len(repo.Problems) - len(shown); more > 0 {
					a.Printf("  and %d earlier, which --json lists", more)
				}
			}
			return nil
		},
	}
}

func syncState(repo api.Repo) console.Styled {
	when := repo.Synced.Local().Format(time.DateTime)
	switch {
	case repo.Error != "":
		return console.Red("failed: " + repo.Error)
	case repo.Synced.IsZero():
		return console.Dim("not finished")
	case len(repo.Problems) > 0:
		return console.Yellow(when + ", " + console.Count(len(repo.Problems), "problem"))
	}
	return console.Plain(when)
}
