package main

import (
	"cmp"
	"context"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/client/settings"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/console"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// connectTo is connect for a command that takes the registry as its argument, where a bare host will do.
func (a *app) connectTo(args []string) (*remote.Client, error) {
	if a.registry = cmp.Or(strings.Join(args, ""), a.registry); a.registry != "" && !strings.Contains(a.registry, "://") {
		scheme := "https://"
		if host, _, err := net.SplitHostPort(a.registry); err == nil && remote.IsLoopback(host) {
			scheme = "http://" // as the registry listens by default
		}
		a.registry = scheme + a.registry
	}
	return a.connect("")
}

// tokenIsFromEnvironment reports whether SKILLPKG_TOKEN is what goes to the registry.
func (a *app) tokenIsFromEnvironment(registry *remote.Client) bool {
	return a.settings.Token != "" && a.settings.Token == registry.Token
}

func (a *app) loginCommand() *cobra.Command {
	var fromStdin, status bool
	cmd := &cobra.Command{
		Use:   "login [URL]",
		Short: "Store a token for a registry",
		Long: `Store a token for a registry, once the registry has accepted it. It is sent there and nowhere else.

The token comes from a prompt, or from stdin if that is a pipe or a file.`,
		Example: "  skillpkg login https://skills.example.com\n  skillpkg login https://skills.example.com < token.txt\n  skillpkg login --status",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			registry, err := a.connectTo(args)
			if err != nil {
				return err
			}
			fromEnvironment := a.tokenIsFromEnvironment(registry)
			if !status {
				if registry.Token, err = a.readToken(cmd.Context(), registry.URL, fromStdin); err != nil {
					return err
				}
			}
			token, err := registry.WhoAmI(cmd.Context())
			if err == nil && !status {
				err = a.settings.Login(registry.URL, registry.Token)
			}
			if err != nil {
				return err
			}
			if fromEnvironment && (status || !a.tokenIsFromEnvironment(registry)) {
				defer a.Notef("SKILLPKG_TOKEN is set, and is used in place of a stored token.")
			}
			if a.json {
				return a.JSON(token)
			}
			a.Printf("Logged in to %s as %s: %s.", registry.URL, console.Bold(token.Name), describeToken(token))
			return nil
		},
	}
	cmd.Flags().BoolVar(&fromStdin, "token-stdin", false, "read the token from stdin")
	cmd.Flags().BoolVar(&status, "status", false, "show whose token is in use, and change nothing")
	cmd.MarkFlagsMutuallyExclusive("token-stdin", "status")
	a.registryFlag(cmd)
	a.jsonFlag(cmd)
	return cmd
}

// readSecret reads a token or the like from stdin.
func readSecret(ctx context.Context) ([]byte, error) {
	return interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, 4096)) })
}

func (a *app) readToken(ctx context.Context, url string, fromStdin bool) (token string, err error) {
	var typed []byte
	if fromStdin || !term.IsTerminal(int(os.Stdin.Fd())) {
		typed, err = readSecret(ctx)
	} else if a.CanAsk() {
		typed, err = a.AskSecret("Token for " + url + ":")
	}
	switch token = settings.CleanToken(string(typed)); {
	case err != nil:
		return "", err
	case token == "":
		return "", fault.Hint(fault.Usage.New("no token was given"), "type it at the prompt, or run `skillpkg login %s < FILE`", url)
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", fault.Invalid.New("that is not a token, which is one word in ASCII")
	}
	return token, nil
}

func describeToken(t api.Token) string {
	if t.Expires.IsZero() {
		return t.String()
	}
	return t.String() + ", until " + t.Expires.Local().Format(time.DateTime)
}

func (a *app) logoutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logout [URL]",
		Short: "Forget the stored token for a registry",
		Long:  "Forget the stored token for a registry. Other copies of it work until `skillpkg token revoke`.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			registry, err := a.connectTo(args)
			if err != nil {
				return err
			}
			if had, err := a.settings.Logout(registry.URL); err != nil {
				return err
			} else if had {
				a.Notef("Logged out of %s.", registry.URL)
			} else {
				a.Notef("No token is stored for %s.", registry.URL)
			}
			if a.tokenIsFromEnvironment(registry) {
				a.Notef("SKILLPKG_TOKEN is still set.")
			}
			return nil
		},
	}
	a.registryFlag(cmd)
	return cmd
}
