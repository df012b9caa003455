package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// onRepo makes cmd a command that acts on the followed repository in its one argument.
func (a *app) onRepo(cmd *cobra.Command, run func(*remote.Client, api.RepoRef) error) *cobra.Command {
	var ref api.RepoRef
	cmd.Flags().StringVar(&ref.Namespace, "namespace", "", "the `NAMESPACE`, if several follow the repository")
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if ref.URL, err = repoAddress(args[0]); err != nil {
			return err
		}
		registry, err := a.connect(ref.Namespace)
		if err != nil {
			return err
		}
		return run(registry, ref)
	}
	return cmd
}

func (a *app) repoRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove URL", Short: "Stop following a repository, and keep what it published"}
	return a.onRepo(cmd, func(registry *remote.Client, ref api.RepoRef) error {
		repo, err := registry.RemoveRepo(cmd.Context(), ref)
		if err != nil || a.json {
			return a.jsonUnless(err, repo)
		}
		a.Printf("Stopped following %s, and forgot its credentials. Still installable: %s of %s.",
			repo.URL, console.Count(repo.Versions, "version"), console.Count(repo.Skills, "skill"))
		a.Notef("%s its names stay its own; if it has moved: skillpkg repo add NEW-URL --namespace %s --replaces %s", console.Cyan("hint:"), repo.Namespace, repo.URL)
		return nil
	})
}

func (a *app) repoWebhookCommand() *cobra.Command {
	var request api.WebhookRequest
	var fromStdin bool
	cmd := &cobra.Command{Use: "webhook URL", Short: "Show the address and secret to give a repository's forge"}
	cmd.Flags().BoolVar(&request.Rotate, "rotate", false, "make a new secret; the old one stops working")
	cmd.Flags().BoolVar(&fromStdin, "secret-stdin", false, "use the secret on standard input, such as a signing token that GitLab made")
	cmd.MarkFlagsMutuallyExclusive("rotate", "secret-stdin")
	return a.onRepo(cmd, func(registry *remote.Client, ref api.RepoRef) error {
		if request.RepoRef = ref; fromStdin {
			secret, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), 4096))
			if err != nil {
				return err
			}
			if request.Secret = strings.TrimSpace(strings.TrimPrefix(string(secret), "\ufeff")); request.Secret == "" {
				return fault.Usage.New("standard input holds no secret")
			}
		}
		hook, err := registry.Webhook(cmd.Context(), request)
		if err != nil || a.json {
			return a.jsonUnless(err, map[string]string{"url": registry.URL + hook.Path, "secret": hook.Secret})
		}
		a.Printf("URL:    %s%s", registry.URL, hook.Path)
		a.Printf("Secret: %s", hook.Secret)
		a.Notef("Give both to GitHub, GitLab, Gitea, Forgejo or Gitee, for push and tag events.")
		return nil
	})
}

func (a *app) namespaceRequireCommand() *cobra.Command {
	var none bool
	cmd := &cobra.Command{
		Use:   "require NS [KEYFILE]...",
		Short: "Publish only tags that one of these keys signed",
		Long: `Publish only tags that one of these keys signed. The keys replace those listed before; with
none given, the list is shown. A file holds SSH or OpenPGP public keys, or is git's allowed_signers.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if none && len(args) > 1 {
				return fault.Usage.New("give key files or --none, not both")
			}
			var replacement *api.TagKeys
			if none || len(args) > 1 {
				keys, warnings, err := client.ReadTagKeys(args[1:])
				if err != nil {
					return err
				}
				for _, warning := range warnings {
					a.Notef("%s %s", console.Yellow("warning:"), warning.Error())
				}
				replacement = &api.TagKeys{Keys: keys}
			}
			registry, err := a.connect(args[0])
			if err != nil {
				return err
			}
			rule, err := registry.TagKeys(cmd.Context(), args[0], replacement)
			if err != nil || a.json {
				return a.jsonUnless(err, rule)
			}
			if len(rule.Signers) == 0 {
				a.Printf("%s takes any tag, signed or not.", args[0])
				return nil
			}
			a.Printf("%s takes only tags signed by:", args[0])
			for _, signer := range rule.Signers {
				a.Printf("  %s", signer)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&none, "none", false, "lift the rule")
	return cmd
}
