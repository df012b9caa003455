package main

import (
	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client"
	"github.com/skillpkg/skillpkg/internal/console"
)

func (a *app) trustCommand() *cobra.Command {
	list := &cobra.Command{
		Use:   "list",
		Short: "List the publishers that the project trusts",
		Args:  cobra.NoArgs,
		RunE: a.inProject(func(_ *cobra.Command, p *client.Project, _ []string) error {
			signers, err := p.Signers()
			if err != nil || a.json {
				return a.jsonUnless(err, signers)
			}
			a.printSigners(signers)
			return nil
		}),
	}
	a.jsonFlag(list)
	a.globalFlag(list)
	remove := &cobra.Command{
		Use:   "remove PATTERN [SIGNER|KEYFILE]",
		Short: "Take a signer out of a rule, or drop the whole rule",
		Args:  cobra.RangeArgs(1, 2),
		RunE: a.inProject(func(cmd *cobra.Command, p *client.Project, args []string) error {
			if err := p.Distrust(cmd.Context(), args[0], append(args, "")[1]); err != nil {
				return err
			}
			a.Notef("Removed. `skillpkg verify` checks what is installed against the rules.")
			return nil
		}),
	}
	a.globalFlag(remove)
	return group("trust", "Choose the publishers whose signatures the project demands", a.trustAddCommand(), list, remove)
}

func (a *app) trustAddCommand() *cobra.Command {
	var opts client.TrustOptions
	cmd := &cobra.Command{
		Use:   "add PATTERN [KEYFILE]...",
		Short: "Demand a signature by one of these publishers on some skills",
		Long: `Demand a publisher's signature on the skills that PATTERN covers: a full name, NAMESPACE/* or *.

A KEYFILE is an SSH or OpenPGP public key, for signed git tags; git's
allowed_signers; or a cosign public key. The rule holds even if the registry
turns hostile, and applies to what is already installed.`,
		Example: `  skillpkg trust add 'finance/*' release-key.pub
  skillpkg trust add 'oak/*' allowed_signers --path skills
  skillpkg trust add acme/pdf --issuer https://token.actions.githubusercontent.com \
    --subject 'https://github.com/acme/skills/*'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Pattern, opts.Keys = args[0], append(opts.Keys, args[1:]...)
			p, err := a.projectOrNew()
			if err != nil {
				return err
			}
			signers, warnings, err := p.Trust(cmd.Context(), opts)
			if err != nil {
				return err
			}
			a.printWarnings(warnings)
			a.printSigners(signers)
			a.Notef("`skillpkg verify` checks what is installed against the rules.")
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&opts.Keys, "key", nil, "a `KEYFILE`, the same as giving it as an argument (repeatable)")
	cmd.Flags().StringVar(&opts.Identity.Issuer, "issuer", "", "for keyless signatures, the OIDC issuer's `URL`")
	cmd.Flags().StringVar(&opts.Identity.Subject, "subject", "", "for keyless signatures, the signer's `IDENTITY`; a last * matches the rest")
	cmd.MarkFlagsRequiredTogether("issuer", "subject")
	cmd.Flags().StringVar(&opts.Root, "root", "", "a Sigstore trust root `FILE`, in place of the public one")
	cmd.Flags().StringVar(&opts.Path, "path", "", "the repository `FOLDER` that signed tags must have the skills in")
	cmd.Flags().StringVar(&opts.TagPrefix, "tag-prefix", "", "accept only signed tags that are this `PREFIX` and a version")
	a.globalFlag(cmd)
	return cmd
}

func (a *app) printSigners(signers []client.Signer) {
	if len(signers) == 0 {
		a.Notef("No trust rules. Add one with `skillpkg trust add PATTERN KEYFILE`.")
		return
	}
	var rows [][]console.Styled
	for _, s := range signers {
		rows = append(rows, []console.Styled{console.Bold(s.Pattern), console.Plain(s.Signer), console.Dim(s.Path)})
	}
	a.Table([]string{"SKILLS", "SIGNER", "PATH"}, rows)
}
