package mirror

import (
	"net/url"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Remote is a git repository's address. It prints without its credentials.
type Remote struct {
	full, shown string
	identity    string
	secrets     []string
	isHTTP      bool
}

// ParseRemote reads an http(s), git, ssh or file URL, git's user@host:path, or an absolute path.
func ParseRemote(raw string) (Remote, error) {
	// Errors never quote the address: where it is malformed, so may its credentials be.
	refuse := func(why string) (Remote, error) {
		return Remote{}, fault.Hint(fault.Invalid.New("the repository's address %s", why),
			"write it like https://github.com/oak/kit.git, git@github.com:oak/kit.git or /srv/git/kit")
	}
	raw = strings.TrimSpace(raw)
	switch {
	case raw == "" || raw[0] == '-' || len(raw) > 2048 || !utf8.ValidString(raw) || strings.ContainsFunc(raw, unicode.IsControl):
		return refuse("is not a URL or a path")
	case filepath.IsAbs(raw):
		path := filepath.Clean(raw)
		return Remote{full: path, shown: path, identity: path}, nil
	case !strings.Contains(raw, "://"):
		host, path, ok := strings.Cut(raw, ":")
		if !ok || host == "" || path == "" || path[0] == ':' || strings.Contains(host, "/") || strings.Contains(path, "@") {
			return refuse("is neither a URL nor an absolute path")
		}
		return Remote{full: raw, shown: raw, identity: trimGit(raw)}, nil
	}
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Opaque != "":
		return refuse("is not a well-formed URL; percent-encode any password in it")
	case u.Scheme == "file" && u.User == nil && u.Path != "":
		return Remote{full: raw, shown: strings.TrimRight(raw, "/"), identity: filepath.Clean(u.Path)}, nil
	case u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "git" && u.Scheme != "ssh" || u.Host == "":
		return refuse("is not an http, https, git, ssh or file URL")
	case strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@"):
		return refuse("has an @ after its host; percent-encode it, and any password")
	case u.RawQuery != "" || u.Fragment != "":
		return refuse("has a ?query or #fragment; a registry follows whole repositories")
	}
	r := Remote{full: raw, isHTTP: strings.HasPrefix(u.Scheme, "http")}
	if user := u.User; user != nil {
		secret, hasPassword := user.Password()
		if u.User = nil; u.Scheme == "ssh" {
			u.User = url.User(user.Username())
		} else if !hasPassword || secret == "" {
			secret = user.Username() // a token
		} else if len(user.Username()) >= 16 {
			r.secrets = append(r.secrets, user.Username()) // a token, with a dummy password
		}
		if secret != "" {
			r.secrets = append(r.secrets, secret, url.User(secret).String())
		}
	}
	u.Host = strings.ToLower(u.Host)
	r.shown = strings.TrimRight(u.String(), "/")
	r.identity = trimGit(r.shown)
	return r, nil
}

func trimGit(address string) string {
	return strings.TrimSuffix(strings.TrimRight(address, "/"), ".git")
}

// String returns the address without credentials.
func (r Remote) String() string { return r.shown }

// WithCredentials returns the address as it was given. Never show it.
func (r Remote) WithCredentials() string { return r.full }

// HasCredentials reports whether the address came with a password or token.
func (r Remote) HasCredentials() bool { return len(r.secrets) > 0 }

// Identity is equal for spellings of one address.
func (r Remote) Identity() string { return r.identity }

// scrub removes the credentials from what git or a server said.
func (r Remote) scrub(message string) string {
	message = strings.ReplaceAll(message, r.full, r.shown)
	for _, secret := range r.secrets {
		message = strings.ReplaceAll(message, secret, "***")
	}
	return message
}
