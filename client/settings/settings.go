// Package settings holds what belongs to the user and the machine rather
// than to a project: folders, tokens and time-outs.
package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// Settings are the user's. The zero value is anonymous, with the defaults.
type Settings struct {
	Registry  string        // the registry that Token is for
	Token     string        // sent to Registry, and nowhere else
	Logins    bool          // use the tokens that Login stored, where Token does not apply
	Cache     string        // the cache folder
	Home      string        // the folder of the user's own manifest and tokens
	Timeout   time.Duration // how long a server may stall
	RolloutID string        // decides which side of a canary this machine is on
	Compress  bool          // compress the wire on loopback too, as through a tunnel
}

// FromEnvironment reads the SKILLPKG_ variables.
func FromEnvironment() (Settings, error) {
	s := Settings{
		Registry:  os.Getenv("SKILLPKG_REGISTRY"),
		Token:     CleanToken(os.Getenv("SKILLPKG_TOKEN")),
		Logins:    true,
		Cache:     os.Getenv("SKILLPKG_CACHE"),
		Home:      os.Getenv("SKILLPKG_HOME"),
		RolloutID: os.Getenv("SKILLPKG_ROLLOUT_ID"),
		Compress:  os.Getenv("SKILLPKG_COMPRESS") == "1",
	}
	if text := os.Getenv("SKILLPKG_TIMEOUT"); text != "" {
		var err error
		if s.Timeout, err = time.ParseDuration(text); err != nil || s.Timeout <= 0 {
			return s, fault.Usage.New("SKILLPKG_TIMEOUT is %q, not a duration such as 30s", text)
		}
	}
	return s, nil
}

// CacheDir returns the cache folder.
func (s Settings) CacheDir() (string, error) {
	if s.Cache != "" {
		return filepath.Abs(s.Cache)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fault.Hint(fmt.Errorf("no cache folder: %w", err), "set SKILLPKG_CACHE")
	}
	return filepath.Join(dir, "skillpkg"), nil
}

// ConfigDir returns the folder of the user's own manifest and tokens.
func (s Settings) ConfigDir() (string, error) {
	if s.Home != "" {
		return filepath.Abs(s.Home)
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fault.Hint(fmt.Errorf("no folder for settings: %w", err), "set SKILLPKG_HOME")
	}
	return filepath.Join(dir, "skillpkg"), nil
}

// Connect returns a client for the registry at url, with the token that was given for it.
func (s Settings) Connect(url string) (*remote.Client, error) {
	c, err := remote.New(url)
	if err != nil {
		return nil, err
	}
	if own, err := remote.ParseURL(s.Registry); err == nil && own.String() == c.URL {
		c.Token = s.Token
	}
	if c.Token == "" && s.Logins {
		if c.Token, err = s.storedToken(c.URL); err != nil {
			return nil, err
		}
	}
	if s.Timeout > 0 {
		c.Timeout = s.Timeout
	}
	c.Compress = c.Compress || s.Compress
	return c, nil
}
