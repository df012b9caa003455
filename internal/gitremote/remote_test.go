package gitremote

import (
	"strings"
	"testing"
)

var remotes = map[string]string{ // to what is shown; "" if refused
	"https://GitHub.com/oak/kit.git/":       "https://github.com/oak/kit.git",
	"https://bot:SECRET@host/kit":           "https://host/kit",
	"https://SECRET@host/kit":               "https://host/kit",
	"https://SECRETSECRETSECRET:x@host/k":   "https://host/k",
	"ssh://git:SECRET@host:22/kit":          "ssh://git@host:22/kit",
	"git@github.com:oak/kit.git":            "git@github.com:oak/kit.git",
	"file:///srv/kit":                       "file:///srv/kit",
	"/srv/../srv/kit/":                      "/srv/kit",
	"https://bot:SECRET/x@host/kit":         "",
	"https://bot:12/SECRET@host/kit":        "",
	"https://host/kit?private_token=SECRET": "",
	"bot:SECRET@host:kit":                   "bot@host:kit",
	"ftp://bot:SECRET@host/kit":             "",
	"ext::sh -c date":                       "",
	"--upload-pack=x:y":                     "",
	"kit":                                   "",
	"":                                      "",
}

func TestParse(t *testing.T) {
	for raw, want := range remotes {
		r, err := Parse(raw)
		if r.String() != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q and %v, want %q", raw, r, err, want)
		}
		if err != nil && strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: the error has the secret: %v", raw, err)
		}
		if err == nil && strings.Contains(r.Scrub("fatal: "+raw), "SECRET") {
			t.Errorf("%q: the secret is not scrubbed", raw)
		}
	}
}

func FuzzParse(f *testing.F) {
	for raw := range remotes {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		r, err := Parse(raw)
		if err != nil {
			return
		}
		if shown, err := Parse(r.String()); err == nil && shown.HasCredentials() {
			t.Errorf("%q is shown with credentials, as %q", raw, r)
		}
	})
}

func TestOwner(t *testing.T) {
	for raw, want := range map[string]string{
		"https://github.com/Oak.Labs/kit.git":  "oak-labs",
		"git@github.com:oak/kit.git":           "oak",
		"https://gitlab.com/oak/tools/kit":     "oak",
		"https://dev.azure.com/oak/p/_git/kit": "oak",
		"git@ssh.dev.azure.com:v3/oak/p/kit":   "oak",
		"https://example.com/scm/oak/kit.git":  "oak",
		"file:///srv/oak/kit/.git":             "oak",
		"https://git.example.com/kit.git":      "example",
		"git://127.0.0.1:9418/kit.git":         "git",
		"git@[::1]:kit":                        "git",
		"file:///kit":                          "git",
	} {
		if r, err := Parse(raw); err != nil || r.Owner() != want {
			t.Errorf("%q: got %q and %v, want %q", raw, r.Owner(), err, want)
		}
	}
}
