package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
)

func (a *app) tokenCommand() *cobra.Command {
	return a.registryGroup("token", "Manage a registry's tokens", a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand())
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var request api.NewToken
	var expires string
	var all bool
	cmd := &cobra.Command{
		Use:   "create NAME --role ROLE --namespace NS",
		Short: "Make a token, and print it once",
		Long: `Make a token, and print it once. Needs the admin role in each of its namespaces.

  read     search and install
  publish  also sign, yank, revoke and deprecate
  admin    also manage the namespace and its tokens, and read its audit log`,
		Example: "  skillpkg token create finance-ci --role publish --namespace finance --expires 30d",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if request.Name = args[0]; cmd.Flags().Changed("expires") {
				life, ok := manifest.ParseAge(expires)
				if !ok || life == 0 {
					return fault.Usage.New("--expires is %q, not a duration such as 30d or 12h", expires)
				}
				request.ExpiresIn = int64(math.Ceil(life.Seconds()))
			}
			if all {
				request.Namespaces = []string{api.AllNamespaces}
			} else if len(request.Namespaces) == 0 {
				return fault.Usage.New("a token needs --namespace NS, or --all-namespaces")
			}
			registry, err := a.connect(request.Namespaces[0])
			if err != nil {
				return err
			}
			token, err := registry.CreateToken(cmd.Context(), request)
			if err == nil && !all {
				a.warnOfUnknown(cmd.Context(), registry, token.Namespaces)
			}
			if err != nil || a.json {
				return a.jsonUnless(err, token)
			}
			a.Printf("%s", token.Secret)
			a.Notef("Created %s (id %s): %s. It is not shown again.", console.Bold(token.Name), token.ID, describeToken(token.Token))
			return nil
		},
	}
	cmd.Flags().StringVar((*string)(&request.Role), "role", string(api.Read), "the `ROLE`: read, publish or admin")
	cmd.Flags().StringSliceVar(&request.Namespaces, "namespace", nil, "a `NAMESPACE` where it has the role (repeatable)")
	cmd.Flags().BoolVar(&all, "all-namespaces", false, "give it the role in every namespace, present and future")
	cmd.Flags().StringVar(&expires, "expires", "", "end it after this `DURATION`, such as 30d (default: when your own token ends)")
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	return cmd
}

func (a *app) tokenListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the tokens that you manage",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			registry, err := a.connect("")
			if err != nil {
				return err
			}
			tokens, err := registry.Tokens(cmd.Context())
			if err != nil || a.json {
				return a.jsonUnless(err, tokens)
			} else if len(tokens) == 0 {
				a.Notef("No tokens yet. Make one with `skillpkg token create NAME --role read --namespace NS`.")
				return nil
			}
			var rows [][]console.Styled
			for _, t := range tokens {
				expires := console.Plain(t.Expires.Local().Format(time.DateTime))
				if t.Expires.IsZero() {
					expires = console.Dim("never")
				} else if t.Expired() {
					expires = console.Red("expired")
				}
				rows = append(rows, []console.Styled{
					console.Bold(t.Name), console.Plain(t.ID), console.Plain(string(t.Role)), expires, console.Plain(t.CreatedBy), console.Plain(t.Where()),
				})
			}
			a.Table([]string{"NAME", "ID", "ROLE", "EXPIRES", "CREATED BY", "NAMESPACES"}, rows)
			return nil
		},
	}
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke NAME|ID",
		Short: "End a token at once",
		Long:  "End a token at once: one that you manage, or your own. Tokens that it made go on working.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			registry, err := a.connect("")
			if err != nil {
				return err
			}
			token, err := registry.RevokeToken(cmd.Context(), args[0])
			if err != nil || a.json {
				return a.jsonUnless(err, token)
			}
			a.Printf("Revoked %s (id %s).", console.Bold(token.Name), token.ID)
			return nil
		},
	}
}

// warnOfUnknown catches a slip in a namespace's name. It is no error, since a token may come before its namespace.
func (a *app) warnOfUnknown(ctx context.Context, registry *remote.Client, names []string) {
	existing, err := registry.Namespaces(ctx)
	for _, name := range names {
		if err == nil && !slices.ContainsFunc(existing, func(n api.Namespace) bool { return n.Name == name }) {
			a.Warn(fault.Hint(fmt.Errorf("there is no namespace %s yet", name), "`skillpkg namespace list` shows those that there are"))
		}
	}
}
