package spec

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/skillpkg/skillpkg/internal/gitremote"
	"github.com/skillpkg/skillpkg/resolver/version"
)

const gitForm = "write github.com/oak/kit[/PATH][@RANGE][#REF] or URL[//PATH][@RANGE][#REF], with any password percent-encoded"

// An address is a git spec cut into its parts.
type address struct {
	origin    string // all before the path, credentials included
	host      string
	parts     []string // of the path, still percent-encoded
	query     string
	fragment  string
	isURL     bool // rather than scp-style
	isWeb     bool // http or https
	shorthand bool // typed without a scheme
}

func cutAddress(text string) (a address) {
	text = strings.TrimPrefix(text, "git+")
	first, _, _ := strings.Cut(text, "/")
	if first == text { // scp-style, so an @ after the last colon belongs to a range or ref
		first = first[:strings.LastIndex(first, ":")+1]
	}
	at := strings.LastIndex(first, "@")
	_, port, hasColon := strings.Cut(first[at+1:], ":")
	if !hasColon || at < 0 && port != "" && strings.Trim(port, "0123456789") == "" {
		text, a.shorthand = "https://"+text, true
	}
	var rest string
	if scheme, after, ok := strings.Cut(text, "://"); ok && !strings.ContainsAny(scheme, "/:@") {
		authority, _, _ := strings.Cut(after, "/")
		scheme = strings.ToLower(scheme)
		a.origin, rest = scheme+"://"+authority+"/", strings.TrimPrefix(after[len(authority):], "/")
		a.host = strings.TrimPrefix(strings.ToLower(authority[strings.LastIndex(authority, "@")+1:]), "www.")
		a.isURL, a.isWeb = true, scheme == "http" || scheme == "https"
	} else {
		end := at + 2 + strings.Index(text[at+1:], ":")
		a.origin, rest = text[:end], text[end:]
	}
	if rest, a.fragment, _ = strings.Cut(rest, "#"); a.isWeb {
		rest, a.query, _ = strings.Cut(rest, "?")
	}
	a.parts = strings.Split(strings.TrimRight(rest, "/"), "/")
	return a
}

func parseGit(text string) (Spec, error) {
	a := cutAddress(text)
	if a.shorthand && slices.Contains([]string{"ghcr.io", "docker.io", "quay.io"}, a.host) {
		return refuse(a.host+" is an OCI registry", "write oci://"+a.host+"/"+strings.Join(a.parts, "/"))
	}
	s := Spec{Kind: Git}
	repository, page := a.cutPage()
	if len(page) > 0 {
		// The query and the fragment of a page say only how to show it.
		s.RefAndPath = strings.Join(page, "/")
	} else {
		// Such an @ ends a password that has a slash in it, or is a misspelt ref.
		if slices.ContainsFunc(a.parts[:len(a.parts)-1], func(part string) bool { return strings.LastIndex(part, "@") > 0 }) {
			return refuse("the address has an @ inside its path", gitForm)
		}
		last := &a.parts[len(a.parts)-1]
		if at := strings.LastIndex(*last, "@"); at > 0 {
			*last, s.Range = (*last)[:at], (*last)[at+1:]
			// A repository has no channels. Other tools put a ref or a skill's name here.
			if _, err := version.ParseRange(s.Range); err != nil || s.Range == "" {
				return refuse("what follows @ is not a version range", "write a range such as @^2, a branch, tag or commit as #REF, and a skill as --skill NAME")
			}
		}
		repository, s.Path = a.cutPath()
		s.Ref = a.fragment
		if !a.readQuery(&s) {
			return refuse("the repository's address has a ?query", gitForm)
		}
	}
	if strings.Join(repository, "") == "" || a.isForge() && len(repository) < 2 {
		return refuse("the address names no repository", gitForm)
	}
	full := a.origin + strings.Join(repository, "/")
	if (a.shorthand || len(page) > 0) && !strings.HasSuffix(full, ".git") && !slices.Contains(repository, "_git") {
		full += ".git"
	}
	var err error
	if s.Remote, err = gitremote.Parse(full); err != nil {
		return usage(err)
	}
	if s.Ref != "" && (s.Ref[0] == '-' || plumbing.NewBranchReferenceName(s.Ref).Validate() != nil) {
		return refuse("what follows # is not a branch, tag or commit", "a version range follows @, as in github.com/oak/kit@^2")
	}
	for _, inside := range []*string{&s.Path, &s.RefAndPath} {
		if decoded, err := url.PathUnescape(*inside); err == nil && a.isURL {
			*inside = decoded
		}
		if slices.Contains(strings.Split(*inside, "/"), "..") {
			return refuse("the path in the repository has .. in it", gitForm)
		}
		*inside = path.Clean("/" + *inside)[1:]
	}
	return s, nil
}

// isForge reports whether every repository of the host is OWNER/NAME.
func (a *address) isForge() bool {
	return slices.Contains([]string{"github.com", "codeberg.org", "bitbucket.org", "gitea.com"}, a.host)
}

// cutPage splits the URL of a forge's page into the repository, and the ref
// and path that the page shows. For any other address the page is empty.
func (a *address) cutPage() (repository, page []string) {
	p := a.parts
	if !a.isWeb || len(p) < 4 || slices.Contains(p, "") || strings.HasSuffix(p[1], ".git") {
		return nil, nil
	}
	if a.host == "raw.githubusercontent.com" {
		a.origin = "https://github.com/"
		return p[:2], p[2:]
	}
	views := []string{"tree", "blob", "raw", "commit", "tags"}
	if i := slices.Index(p, "-"); i > 0 && i+2 < len(p) && slices.Contains(views, p[i+1]) { // GitLab
		return p[:i], p[i+2:]
	}
	for i := 2; i+2 < len(p) && (i == 2 || !a.isForge() && !a.shorthand); i++ { // Gitea, which may be served below a folder
		if (p[i] == "src" || p[i] == "raw") && slices.Contains([]string{"branch", "tag", "commit"}, p[i+1]) || p[i] == "releases" && p[i+1] == "tag" {
			return p[:i], p[i+2:]
		}
		if i == 2 && slices.Contains(views[:4], p[i]) {
			break
		}
	}
	if slices.Contains(views[:4], p[2]) || p[2] == "src" && a.host == "bitbucket.org" { // GitHub
		return p[:2], p[3:]
	}
	return nil, nil
}

// cutPath splits an address into the repository and the path within it.
func (a *address) cutPath() (repository []string, inside string) {
	end := len(a.parts)
	if i := slices.Index(a.parts[1:], ""); i >= 0 {
		end = i + 1
	} else if i := slices.IndexFunc(a.parts, func(part string) bool { return strings.HasSuffix(part, ".git") }); i >= 0 {
		end = i + 1
	} else if i := slices.Index(a.parts, "_git"); i >= 0 { // Azure DevOps
		end = min(end, i+2)
	} else if a.isForge() || a.shorthand && !strings.Contains(a.host, "gitlab") { // GitLab's groups nest
		end = min(end, 2)
	}
	return a.parts[:end], strings.Join(a.parts[end:], "/")
}

// readQuery takes in the queries that forges add to a repository's front page,
// and reports false for any other, which may be a token.
func (a *address) readQuery(s *Spec) bool {
	query, err := url.ParseQuery(a.query)
	for key, values := range query {
		switch value := values[0]; {
		case key == "tab": // GitHub, where the fragment is then a heading
			s.Ref = ""
		case key == "path":
			s.Path = url.PathEscape(value)
		case key == "version" && len(value) > 2: // Azure DevOps: GB, GT or GC, then the ref
			s.Ref = value[2:]
		case key != "_a":
			return false
		}
	}
	return err == nil
}
