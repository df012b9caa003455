package importer

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// words is a YAML list, or one string with commas.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = strings.Split(node.Value, ",")
		return nil
	}
	return node.Decode((*[]string)(w))
}

// An apmDependency is written as a table, or as "[host/]owner/repo[/path][#ref]".
type apmDependency struct {
	Git, Path, Ref, Alias string
	Skills                []string
	Name, Marketplace     string
	ID                    string
}

func (d *apmDependency) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		type table apmDependency
		return node.Decode((*table)(d))
	}
	s := strings.TrimSpace(node.Value)
	if strings.IndexAny(s, `./\~`) == 0 || len(s) > 1 && s[1] == ':' {
		d.Path = s
		return nil
	}
	if d.Git, d.Ref, _ = strings.Cut(s, "#"); isURL(d.Git) {
		return nil
	}
	parts, n := strings.Split(d.Git, "/"), 2
	if strings.ContainsAny(parts[0], ".:") {
		n = 3
	}
	if i := slices.IndexFunc(parts, func(part string) bool { return strings.HasSuffix(part, ".git") }); i > 0 {
		n = i + 1
	}
	n = min(n, len(parts))
	d.Git, d.Path = strings.Join(parts[:n], "/"), strings.Join(parts[n:], "/")
	return nil
}

type apmLocked struct {
	Repo   string `yaml:"repo_url"`
	Host   string
	Port   string
	Commit string   `yaml:"resolved_commit"`
	Ref    string   `yaml:"resolved_ref"`
	Path   string   `yaml:"virtual_path"`
	Subset []string `yaml:"skill_subset"`
	Depth  int
	Source string
}

func (l apmLocked) url() string {
	if l.Host != "" && l.Port != "" {
		return gitURL(l.Repo, l.Host+":"+l.Port)
	}
	return gitURL(l.Repo, l.Host)
}

func apmKey(url, dir string) string { return path.Join(repoKey(url), folder(dir)) }

func parseAPM(file, lockFile source) (*Result, error) {
	var m struct {
		Target, Targets words
		Dependencies    map[string]yaml.Node
		Dev             map[string]yaml.Node `yaml:"devDependencies"`
	}
	var lock struct{ Dependencies []apmLocked }
	if err := cmp.Or(file.decode(yaml.Unmarshal, &m), lockFile.decode(yaml.Unmarshal, &lock)); err != nil {
		return nil, err
	}
	commits := map[string]string{}
	for _, l := range lock.Dependencies {
		commits[apmKey(l.url(), l.Path)] = l.Commit
	}
	r := &Result{}
	r.addAgents(append(m.Targets, m.Target...))
	for _, group := range []map[string]yaml.Node{m.Dependencies, m.Dev} {
		for _, kind := range slices.Sorted(maps.Keys(group)) {
			switch list := group[kind]; {
			case kind == "apm":
				var all []apmDependency
				if err := file.decode(func([]byte, any) error { return list.Decode(&all) }, nil); err != nil {
					return nil, err
				}
				for _, d := range all {
					r.addAPM(d, commits)
				}
			case len(list.Content) > 0:
				r.skip(kind, "skillpkg manages skills only")
			}
		}
	}
	// Packages that others pulled in are installed too, and only the lock names them.
	for _, l := range lock.Dependencies {
		if l.Depth > 1 && l.Source == "" {
			r.addAPM(apmDependency{Git: l.url(), Path: l.Path, Ref: l.Ref, Skills: l.Subset}, commits)
		} else if l.Depth > 1 {
			r.skip(redact(l.Repo), "another package pulled it in from a %s source", l.Source)
		}
	}
	return r, nil
}

func (r *Result) addAPM(d apmDependency, commits map[string]string) {
	w := Want{Names: d.Skills, As: d.Alias}
	switch {
	case d.Marketplace != "":
		r.skip(d.Name, "it comes from the marketplace %q, and the file does not say where that is", d.Marketplace)
		return
	case d.ID != "":
		r.skip(d.ID, "it comes from an APM registry")
		return
	case d.Git == "parent" || d.Git == "" && d.Path == "":
		r.skip(cmp.Or(d.Name, d.Path, "a dependency"), "it has no source")
		return
	case d.Git == "":
		w.Label, w.Local = d.Path, folder(d.Path)
	default:
		w.Label, w.Git, w.Path = strings.TrimSuffix(redact(d.Git)+"/"+d.Path, "/"), gitURL(d.Git, ""), folder(d.Path)
		if w.Commit = commits[apmKey(w.Git, d.Path)]; strings.ContainsAny(d.Ref, "^~<>=* ") || strings.HasSuffix(d.Ref, ".x") && d.Ref[0] <= '9' {
			w.Range = d.Ref
		} else {
			w.Ref = d.Ref
		}
	}
	r.Wants = append(r.Wants, w)
}
