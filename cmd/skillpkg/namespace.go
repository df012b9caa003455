package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
)

func (a *app) namespaceCommand() *cobra.Command {
	return a.registryGroup("namespace", "Manage a registry's namespaces",
		a.namespaceCreateCommand(),
		a.namespaceListCommand(),
		a.namespaceSetCommand(),
		a.namespaceRequireCommand(),
	)
}

// visibilityFlags adds --public and --private, and returns whether they ask for public.
func visibilityFlags(cmd *cobra.Command) func() bool {
	public := cmd.Flags().Bool("public", false, "let anyone read it")
	private := cmd.Flags().Bool("private", false, "let only its tokens read it")
	cmd.MarkFlagsMutuallyExclusive("public", "private")
	return func() bool { return *public || cmd.Flags().Changed("private") && !*private }
}

func (a *app) printNamespace(n api.Namespace, err error) error {
	if err != nil || a.json {
		return a.jsonUnless(err, n)
	}
	a.Printf("%s is %s, with %s.", console.Bold(n.Name), api.Visibility(n.Public), console.Count(n.Skills, "skill"))
	return nil
}

func (a *app) namespaceCreateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "create NS", Short: "Make an empty namespace, private unless --public", Args: cobra.ExactArgs(1)}
	public := visibilityFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		registry, err := a.connect(args[0])
		if err != nil {
			return err
		}
		return a.printNamespace(registry.CreateNamespace(cmd.Context(), args[0], public()))
	}
	return cmd
}

func (a *app) namespaceSetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "set NS --public|--private", Short: "Change who may read a namespace", Args: cobra.ExactArgs(1)}
	public := visibilityFlags(cmd)
	cmd.MarkFlagsOneRequired("public", "private")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		registry, err := a.connect(args[0])
		if err != nil {
			return err
		}
		return a.printNamespace(registry.ChangeNamespace(cmd.Context(), args[0], api.NamespaceChange{Public: new(public())}))
	}
	return cmd
}

func (a *app) namespaceListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the namespaces that you may read",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			registry, err := a.connect("")
			if err != nil {
				return err
			}
			namespaces, err := registry.Namespaces(cmd.Context())
			if err != nil || a.json {
				return a.jsonUnless(err, namespaces)
			} else if len(namespaces) == 0 {
				a.Notef("No namespace that you may read.")
				return nil
			}
			var rows [][]console.Styled
			for _, n := range namespaces {
				rows = append(rows, []console.Styled{console.Bold(n.Name), console.Plain(api.Visibility(n.Public)), console.Plain(strconv.Itoa(n.Skills))})
			}
			a.Table([]string{"NAMESPACE", "ACCESS", "SKILLS"}, rows)
			return nil
		},
	}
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
					a.Warn(warning)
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
