package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/store"
)

func sharedFlags(cmd *cobra.Command, shared *registry.Shared) {
	flags := cmd.Flags()
	flags.StringVar(&shared.Database, "database", "", "the postgres:// `URL` of a database that replicas share")
	flags.StringVar(&shared.Blobs, "blobs", "", "the s3:// `URL` of a bucket that replicas share")
	flags.StringVar(&shared.KeyFile, "signing-key", "", "the signing key's `FILE`, if not in the data folder")
	flags.StringVar(&shared.AdminToken, "admin-token-file", "", "the admin token's `FILE`, if not in the data folder")
}

func storageCommands(out *console.Console) []*cobra.Command {
	var config registry.Config
	var asJSON bool
	report := func(done string, copied store.Copied, err error) error {
		if err != nil {
			return err
		}
		if asJSON {
			copied.Missing = append([]string{}, copied.Missing...) // [] rather than null
			err = out.JSON(copied)
		} else {
			out.Printf("%s: releases %d, layers %d", done, copied.Releases, copied.Layers)
			for _, name := range copied.Missing {
				out.Printf("missing: %s", name)
			}
		}
		if len(copied.Missing) > 0 {
			return fault.Hint(fmt.Errorf("the source had lost %d of its blobs; all else was copied", len(copied.Missing)),
				"`skillpkg-registry check` names their releases")
		}
		return err
	}
	commands := []*cobra.Command{{
		Use:   "backup FILE",
		Short: "Write the registry and its keys to one file, even while it runs",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			copied, err := registry.Backup(cmd.Context(), config, args[0])
			return report("backed up", copied, err)
		},
	}, {
		Use:   "restore FILE",
		Short: "Put a backup into an empty data folder or database",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			copied, err := registry.Restore(cmd.Context(), config, args[0])
			return report("restored", copied, err)
		},
	}, {
		Use:   "migrate",
		Short: "Copy a stopped registry from its data folder to --database and --blobs",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			copied, err := registry.Migrate(cmd.Context(), config)
			return report("copied", copied, err)
		},
	}, {
		Use:   "check",
		Short: "Verify the digests and signature of every stored release",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			checked, err := registry.Check(cmd.Context(), config)
			if err != nil {
				return err
			}
			if asJSON {
				checked.Faults = append([]string{}, checked.Faults...)
				err = out.JSON(checked)
			} else {
				for _, line := range checked.Faults {
					out.Printf("%s", line)
				}
				out.Printf("checked: releases %d, layers %d, faults %d", checked.Releases, checked.Layers, len(checked.Faults))
			}
			if len(checked.Faults) > 0 {
				return fault.Hint(errors.New("the stored data is damaged"), "copy a layer back from blobs/ in a backup, or restore the whole backup")
			}
			return err
		},
	}}
	for _, cmd := range commands {
		dataFlag(cmd, &config.Dir)
		sharedFlags(cmd, &config.Shared)
		jsonFlag(cmd, &asJSON)
	}
	return commands
}
