// Command skillpkg-registry turns git tags into signed Agent Skills, and serves them.
package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillpkg/skillpkg/internal/buildinfo"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/registry"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks for a clean stop; a second one ends the process.
	context.AfterFunc(ctx, stop)
	out := console.New()
	parsed := false
	root := &cobra.Command{
		Use:               "skillpkg-registry",
		Short:             "A registry that turns git tags into signed Agent Skills",
		Version:           buildinfo.Version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRun:  func(*cobra.Command, []string) { parsed = true },
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	root.SetVersionTemplate("skillpkg-registry {{.Version}}\n")
	root.AddCommand(serveCommand(out), rotateKeyCommand(out), retireKeyCommand(out))
	root.AddCommand(storageCommands(out)...)
	if cmd, err := root.ExecuteContextC(ctx); err != nil {
		if !parsed {
			err = fault.Hint(fault.Usage.New("%w", err), "see `%s --help`", cmd.CommandPath())
		}
		out.Error(err)
		os.Exit(fault.KindOf(err).ExitCode())
	}
}

func serveCommand(out *console.Console) *cobra.Command {
	config := registry.Config{Log: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	var listen string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the registry",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.Poll < 0 || config.FetchTimeout <= 0 {
				return fault.Usage.New("--poll may not be negative, and --fetch-timeout must be above zero")
			}
			listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", listen)
			if err != nil {
				return fault.Hint(err, "choose another address with --listen; port 0 takes a free one")
			}
			r, err := registry.Open(cmd.Context(), config)
			if err != nil {
				return err
			}
			announce(out, listener.Addr().(*net.TCPAddr), config.Dir, config.TokenFile(), r.Key.Fingerprint())
			return errors.Join(r.Serve(cmd.Context(), listener), r.Close())
		},
	}
	dataFlag(cmd, &config.Dir)
	sharedFlags(cmd, &config.Shared)
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:8080", "the `address` to listen on; port 0 takes a free one")
	cmd.Flags().DurationVar(&config.Poll, "poll", time.Minute, "how often to look for new tags; 0 is never")
	cmd.Flags().DurationVar(&config.FetchTimeout, "fetch-timeout", registry.DefaultFetchTimeout, "how long one git fetch may take")
	config.MaxRepoSize = registry.DefaultMaxRepoSize
	cmd.Flags().Var((*byteSize)(&config.MaxRepoSize), "max-repo-size", "how much of one repository to fetch at most")
	return cmd
}

func announce(out *console.Console, addr *net.TCPAddr, dir, tokenFile, fingerprint string) {
	url := "http://" + addr.String()
	if addr.IP.IsUnspecified() {
		url = "http://127.0.0.1:" + strconv.Itoa(addr.Port)
	}
	out.Notef("skillpkg-registry %s, with its data in %s", buildinfo.Version(), dir)
	out.Notef("Signing key: %s", fingerprint)
	out.Notef("")
	out.Notef("To publish a repository's tags:")
	out.Notef(`  export SKILLPKG_REGISTRY=%s SKILLPKG_TOKEN="$(cat %q)"`, url, tokenFile)
	out.Notef("  skillpkg repo add URL --namespace NAME --public")
	out.Notef("To use this registry in a project:")
	out.Notef("  skillpkg init --registry %s --key %s", url, fingerprint)
	if !addr.IP.IsLoopback() {
		out.Notef("Other machines need HTTPS: put a TLS proxy in front.")
	}
	out.Notef("")
	out.Printf("listening on http://%s", addr)
}
