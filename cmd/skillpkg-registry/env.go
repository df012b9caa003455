package main

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skillpkg/skillpkg/internal/fault"
)

const envHelp = `Each flag has a twin in the environment: --log-level is SKILLPKG_REGISTRY_LOG_LEVEL.
The flag wins.`

// readEnv sets each flag that the command line left out from its variable.
func readEnv(cmd *cobra.Command) (err error) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		name := "SKILLPKG_REGISTRY_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		// A file of variables saved on Windows leaves a carriage return on each.
		value := strings.TrimSpace(os.Getenv(name))
		if f.Changed || value == "" || f.Name == "help" || f.Name == "version" {
			return
		}
		if f.Changed = true; f.Value.Set(value) != nil { // the value may be a secret, and that error quotes it
			err = cmp.Or(err, fault.Usage.New("%s holds no valid value for --%s", name, f.Name))
		}
	})
	return err
}
