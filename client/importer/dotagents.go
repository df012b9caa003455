package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

type dotagentsLocked struct {
	Source    string
	Path      string `toml:"resolved_path"`
	Commit    string `toml:"resolved_commit"`
	OldCommit string `toml:"commit"`
}

func parseDotagents(file, lockFile source) (*Result, error) {
	var m struct {
		Version int
		Agents  []string
		Host    string `toml:"defaultRepositorySource"`
		Skills  []struct {
			Name, Source, Ref, Path string
			Exclude                 []string
		}
	}
	var keys map[string]any
	var lock struct{ Skills map[string]dotagentsLocked }
	if err := cmp.Or(file.decodeTOML(&m), file.decodeTOML(&keys), lockFile.decodeTOML(&lock)); err != nil {
		return nil, err
	}
	if m.Version != 1 {
		return nil, file.errVersion(m.Version, 1)
	}
	r := &Result{}
	// dotagents keeps every skill in .agents/skills, whatever the agents.
	r.addAgents(append(m.Agents, "agents"))
	for _, key := range []string{"mcp", "hooks", "subagents"} {
		if keys[key] != nil {
			r.skip(key, "skillpkg manages skills only")
		}
	}
	for _, key := range []string{"trust", "minimum_release_age", "symlinks"} {
		if keys[key] != nil {
			r.skip(key, "skillpkg has no such setting")
		}
	}
	named := map[string]bool{}
	for _, s := range m.Skills {
		named[s.Name] = true
	}
	bySource := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(lock.Skills)) {
		if !named[name] {
			bySource[lock.Skills[name].Source] = append(bySource[lock.Skills[name].Source], name)
		}
	}
	for _, s := range m.Skills {
		w, ok := dotagentsSource(s.Source, cmp.Or(m.Host, "github")+".com")
		if !ok {
			r.skip(s.Name, "its source %q is not git or a folder", redact(s.Source))
			continue
		}
		w.Ref, w.Path = cmp.Or(s.Ref, w.Ref), folder(s.Path)
		names := []string{s.Name}
		if s.Name == "*" {
			// The lock says which skills the star stood for, each at its commit.
			if names = bySource[s.Source]; len(names) == 0 {
				w.Label, w.Exclude = redact(s.Source), s.Exclude
				r.Wants = append(r.Wants, w)
			}
			delete(bySource, s.Source)
		}
		for _, name := range names {
			one := w
			one.Label, one.Names = name, []string{name}
			if l := lock.Skills[name]; l.Source == s.Source && w.Git != "" {
				one.Path, one.Commit = cmp.Or(folder(l.Path), w.Path), cmp.Or(l.Commit, l.OldCommit)
			}
			if !slices.Contains(s.Exclude, name) {
				r.Wants = append(r.Wants, one)
			}
		}
	}
	return r, nil
}

func dotagentsSource(s, host string) (Want, bool) {
	if dir, ok := strings.CutPrefix(s, "path:"); ok {
		return Want{Local: folder(dir)}, dir != ""
	}
	if url, ok := strings.CutPrefix(s, "git:"); ok && !strings.HasPrefix(url, "//") {
		return Want{Git: url}, url != ""
	}
	var w Want
	_, rest, _ := strings.Cut(strings.Replace(s, "://", "", 1), "/")
	if at := strings.Index(rest, "@"); at >= 0 {
		s, w.Ref = s[:len(s)-len(rest)+at], rest[at+1:]
	}
	w.Git = gitURL(s, host)
	// Any other web address is a well-known index.
	key := repoKey(w.Git)
	return w, rest != "" && (!strings.HasPrefix(s, "http") || !isURL(s) || strings.HasSuffix(s, ".git") ||
		strings.HasPrefix(key, "github.com/") || strings.HasPrefix(key, "gitlab.com/"))
}
