package main

import (
	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/client/settings"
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
			secret, err := readSecret(cmd.Context())
			if err != nil {
				return err
			}
			if request.Secret = settings.CleanToken(string(secret)); request.Secret == "" {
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
