// Command skillpkg-registry turns git tags into signed Agent Skills, and serves them.
package main

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"os/signal"
	"strconv"
	"strings"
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
	if cmd, err := rootCommand(out, &parsed).ExecuteContextC(ctx); err != nil {
		if !parsed {
			err = fault.Hint(fault.Usage.New("%w", err), "see `%s --help`", cmd.CommandPath())
		}
		out.Error(err)
		os.Exit(fault.KindOf(err).ExitCode())
	}
}

// rootCommand sets parsed once the command line is understood.
func rootCommand(out *console.Console, parsed *bool) *cobra.Command {
	root := &cobra.Command{
		Use:               "skillpkg-registry",
		Short:             "A registry that turns git tags into signed Agent Skills",
		Long:              "A registry that turns git tags into signed Agent Skills.\n\n" + envHelp,
		Version:           buildinfo.Version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { *parsed = true; return readEnv(cmd) },
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	root.AddCommand(serveCommand(out), rotateKeyCommand(out), retireKeyCommand(out))
	root.AddCommand(storageCommands(out)...)
	return root
}

func serveCommand(out *console.Console) *cobra.Command {
	var config registry.Config
	var ops *operation
	var listen string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the registry",
		Long:  "Run the registry.\n\n" + envHelp,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.Poll < 0 || config.FetchTimeout <= 0 {
				return fault.Usage.New("--poll may not be negative, and --fetch-timeout must be above zero")
			}
			if err := ops.apply(cmd.Context()); err != nil {
				return err
			}
			listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", listen)
			if err != nil {
				return fault.Hint(err, "choose another address with --listen; port 0 takes a free one")
			}
			r, err := registry.Open(cmd.Context(), config)
			if err != nil {
				return err
			}
			ops.announce(out, listener.Addr().(*net.TCPAddr), config.Dir, config.TokenFile(), r.Key.Fingerprint())
			return errors.Join(r.Serve(cmd.Context(), listener), r.Close())
		},
	}
	ops = operationFlags(cmd, &config)
	dataFlag(cmd, &config.Dir)
	sharedFlags(cmd, &config.Shared)
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:8080", "the `ADDRESS` to listen on; port 0 takes a free one")
	cmd.Flags().DurationVar(&config.Poll, "poll", time.Minute, "how often to look for new tags; 0 is never")
	cmd.Flags().DurationVar(&config.FetchTimeout, "fetch-timeout", registry.DefaultFetchTimeout, "how long one git fetch may take")
	config.MaxRepoSize = registry.DefaultMaxRepoSize
	cmd.Flags().Var((*byteSize)(&config.MaxRepoSize), "max-repo-size", "how much of one repository to fetch at most")
	return cmd
}

func (o *operation) announce(out *console.Console, addr *net.TCPAddr, dir, tokenFile, fingerprint string) {
	scheme, h := "http://", o.config.HTTP
	if h.TLS != nil {
		scheme = "https://"
	}
	if strings.EqualFold(o.logFormat, "json") { // whoever reads that wants nothing else
		o.config.Log.Info("listening", "url", scheme+addr.String(), "version", buildinfo.Version(), "data", dir, "key", fingerprint)
		return
	}
	url := scheme + addr.String()
	if addr.IP.IsUnspecified() {
		url = scheme + "127.0.0.1:" + strconv.Itoa(addr.Port)
	}
	url = cmp.Or(h.PublicURL, url)
	out.Notef("skillpkg-registry %s, with its data in %s", buildinfo.Version(), dir)
	out.Notef("Signing key: %s", fingerprint)
	out.Notef("")
	out.Notef("To publish a repository's tags:")
	out.Notef(`  export SKILLPKG_REGISTRY=%s SKILLPKG_TOKEN="$(cat %q)"`, url, tokenFile)
	out.Notef("  skillpkg repo add URL --namespace NAME --public")
	out.Notef("To use this registry in a project:")
	out.Notef("  skillpkg init --registry %s --key %s", url, fingerprint)
	if !addr.IP.IsLoopback() && !strings.HasPrefix(url, "https:") {
		out.Notef("Other machines need HTTPS: give --tls-cert and --tls-key, or put a proxy in front and give --public-url.")
	}
	out.Notef("")
	out.Printf("listening on %s%s", scheme, addr)
}
