package main

import (
	"bytes"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/client/author"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

func (a *app) keygenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keygen [NAME]",
		Short: "Make a key pair for signing releases",
		Long: `Write NAME.key and NAME.pub (by default cosign.key and cosign.pub), in cosign's format.
The password comes from COSIGN_PASSWORD, or else from a prompt.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			prefix := "cosign"
			if len(args) > 0 {
				prefix = strings.TrimSuffix(args[0], ".key")
			}
			key, err := author.Keygen(prefix, a.password)
			if err != nil {
				return err
			}
			if a.json {
				return a.JSON(map[string]string{"private": prefix + ".key", "public": prefix + ".pub", "key": key.String(), "fingerprint": key.Fingerprint()})
			}
			a.Notef("Wrote %s.key, which you keep secret and out of git, and %s.pub, which your users trust.", prefix, prefix)
			a.Printf("%s", key.Fingerprint())
			return nil
		},
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) signCommand() *cobra.Command {
	release := author.Release{Checkout: "."}
	var keyFile string
	cmd := &cobra.Command{
		Use:   "sign NAME@VERSION --key FILE",
		Short: "Sign a release, if it is what your checkout gives",
		Long: `Pack the skill from this git checkout, at the tag of that version, and compare it with
the registry's artifact. If the two are the same, attach your signature to the artifact.`,
		Example: "  skillpkg sign finance/summary@2.1.0 --key cosign.key",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if release.Name, release.Version, err = parseRelease(cmd, args[0]); err != nil {
				return err
			}
			if keyFile == "" {
				return fault.Hint(fault.Usage.New("--key is missing"), "give your private key, or make one with `skillpkg keygen`")
			}
			namespace, _ := skill.Split(release.Name)
			registry, err := a.connect(namespace)
			if err != nil {
				return err
			}
			signer, err := author.LoadKey(keyFile, a.password)
			if err != nil {
				return err
			}
			s, err := author.Sign(cmd.Context(), registry, release, signer)
			if err != nil || a.json {
				return a.jsonUnless(err, s)
			}
			if s.IsNew {
				a.Printf("Signed %s@%s (commit %.12s) with %s", s.Name, s.Version, s.Source.Commit, s.Key)
			} else {
				a.Printf("%s@%s is signed with %s already", s.Name, s.Version, s.Key)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&keyFile, "key", "", "the private key's `FILE`")
	cmd.Flags().StringVar(&release.TagPrefix, "tag-prefix", "", "the tag `PREFIX` that the registry follows, if it was given one")
	a.registryFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) password(isNew bool) ([]byte, error) {
	if password, ok := os.LookupEnv("COSIGN_PASSWORD"); ok {
		return []byte(password), nil
	}
	if !a.CanAsk() {
		return nil, fault.Hint(errors.New("the key needs a password, and there is no terminal to ask at"), "set COSIGN_PASSWORD")
	}
	password, err := a.AskSecret("Password for the private key:")
	if err != nil || !isNew {
		return password, err
	}
	again, err := a.AskSecret("Once more:")
	if err == nil && !bytes.Equal(password, again) {
		err = errors.New("the two passwords differ")
	}
	return password, err
}
