package main

import (
	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/registry"
)

func rotateKeyCommand(out *console.Console) *cobra.Command {
	var config registry.Config
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "rotate-key",
		Short: "Add a second signing key, and sign every release with it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			old, next, err := registry.RotateKey(cmd.Context(), config)
			if err != nil {
				return err
			}
			if asJSON {
				return out.JSON(map[string]string{"old": old.Fingerprint(), "new": next.Fingerprint(), "file": config.NextKeyFile()})
			}
			out.Notef("Every release is signed by both keys, and new ones will be. Back up %s.", config.NextKeyFile())
			out.Printf("old key: %s", old.Fingerprint())
			out.Printf("new key: %s", next.Fingerprint())
			out.Notef("Each project moves over with: skillpkg init --registry URL --key %s", next.Fingerprint())
			out.Notef("When all have, run: skillpkg-registry retire-key --data %s", config.Dir)
			return nil
		},
	}
	dataFlag(cmd, &config.Dir)
	sharedFlags(cmd, &config.Shared)
	jsonFlag(cmd, &asJSON)
	return cmd
}

func retireKeyCommand(out *console.Console) *cobra.Command {
	var config registry.Config
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "retire-key",
		Short: "Stop signing with the older of two keys",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			key, retiredFile, err := registry.RetireKey(cmd.Context(), config)
			if err != nil {
				return err
			}
			if asJSON {
				return out.JSON(map[string]string{"key": key.Fingerprint(), "retired": retiredFile})
			}
			out.Printf("signing key: %s", key.Fingerprint())
			out.Notef("The old key is now in %s. The registry no longer needs it.", retiredFile)
			return nil
		},
	}
	dataFlag(cmd, &config.Dir)
	sharedFlags(cmd, &config.Shared)
	jsonFlag(cmd, &asJSON)
	return cmd
}

func dataFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "data", "skillpkg-data", "the `FOLDER` for keys, the database and artifacts")
}

func jsonFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print JSON")
}
