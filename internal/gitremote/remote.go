// Package gitremote reads the addresses of git repositories, keeps their
// credentials out of sight, and runs the user's git against them.
package gitremote

import (
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Remote is a git repository's address. It prints without its credentials.
type Remote struct {
	full, shown string
	identity    string
	host, path  string
	secrets     []string
	isHTTP      bool
}

// Parse reads an http(s), git, ssh or file URL, git's user@host:path, or an absolute path.
func Parse(raw string) (Remote, error) {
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
		return Remote{full: path, shown: path, identity: path, path: filepath.ToSlash(path)}, nil
	case !strings.Contains(raw, "://"):
		if r, ok := parseSCP(raw); ok {
			return r, nil
		}
		return refuse("is neither a URL nor an absolute path")
	}
	u, err := url.Parse(raw)
	switch {
	case err != nil || u.Opaque != "":
		return refuse("is not a well-formed URL; percent-encode any password in it")
	case u.Scheme == "file" && u.User == nil && u.Path != "":
		return Remote{full: raw, shown: strings.TrimRight(raw, "/"), identity: filepath.Clean(u.Path), path: u.Path}, nil
	case u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "git" && u.Scheme != "ssh" || u.Host == "":
		return refuse("is not an http, https, git, ssh or file URL")
	case strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@"):
		return refuse("has an @ after its host; percent-encode it, and any password")
	case u.RawQuery != "" || u.Fragment != "":
		return refuse("has a ?query or #fragment")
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
	r.host, r.path = u.Hostname(), u.Path
	if !r.isHTTP {
		r.full = r.shown // only HTTP takes a password from the address
	}
	return r, nil
}

// parseSCP reads [user[:password]@]host:path.
func parseSCP(raw string) (r Remote, ok bool) {
	user, rest := "", raw
	if at := strings.LastIndex(raw, "@"); at >= 0 {
		name, password, _ := strings.Cut(raw[:at], ":")
		if name == "" || strings.Contains(name, "/") {
			return Remote{}, false
		}
		if password != "" {
			r.secrets = []string{password}
		}
		user, rest = name+"@", raw[at+1:]
	}
	r.host, r.path, ok = strings.Cut(rest, ":")
	if host, path, isIPv6 := strings.Cut(rest, "]:"); isIPv6 && rest[0] == '[' {
		r.host, r.path = host[1:], path
	}
	if !ok || r.host == "" || strings.HasPrefix(r.path, "//") || r.host[0] == '-' || r.path == "" || r.path[0] == ':' || strings.ContainsAny(r.host, "/ ") {
		return Remote{}, false
	}
	r.full, r.shown, r.identity = user+rest, user+rest, trimGit(user+rest)
	return r, true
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

// IsHTTP reports whether the address is an http or https URL.
func (r Remote) IsHTTP() bool { return r.isHTTP }

// Owner returns the namespace of the repository's skills: its owner, else the
// folder that it lies in, else the host's name, else "git".
func (r Remote) Owner() string {
	folders := strings.Split(strings.Trim(trimGit(r.path), "/"), "/")
	folders = slices.DeleteFunc(folders[:len(folders)-1], func(name string) bool { return name == "_git" })
	if r.host == "ssh.dev.azure.com" && len(folders) > 0 {
		folders = folders[1:] // v3
	}
	var choices []string
	if len(folders) > 0 {
		// Where groups nest, the outermost is the owner.
		if strings.Contains(r.host, "gitlab") || strings.HasSuffix(r.host, "dev.azure.com") {
			choices = append(choices, folders[0])
		}
		choices = append(choices, folders[len(folders)-1])
	}
	if _, err := netip.ParseAddr(r.host); err != nil {
		labels := strings.Split(r.host, ".")
		choices = append(choices, labels[max(0, len(labels)-2)])
	}
	for _, choice := range choices {
		if name, err := skill.NormalizeName(choice); err == nil {
			return name
		}
	}
	return "git"
}

// userinfo finds credentials that git's configuration, not the address, put in a URL.
var userinfo = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(https?://)[^/\s]+@`) })

// Scrub removes the credentials from what git or a server said.
func (r Remote) Scrub(message string) string {
	message = strings.ReplaceAll(message, r.full, r.shown)
	for _, secret := range r.secrets {
		message = strings.ReplaceAll(message, secret, "***")
	}
	return userinfo().ReplaceAllString(message, "$1")
}
