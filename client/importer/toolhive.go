package importer

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
)

func parseToolHive(file, _ source) (*Result, error) {
	var lock struct {
		Version int
		Skills  []struct {
			Name, Source, Digest string
			Resolved             string `yaml:"resolvedReference"`
			Provenance           map[string]yaml.Node
		}
		Plugins []struct{ Name string }
	}
	if err := file.decode(yaml.Unmarshal, &lock); err != nil {
		return nil, err
	}
	if lock.Version > 2 {
		return nil, file.errVersion(lock.Version, 2)
	}
	r := &Result{}
	for _, p := range lock.Plugins {
		r.skip(p.Name, "it is a plugin, and skillpkg manages skills only")
	}
	for _, s := range lock.Skills {
		// The source is what the user follows, unless it is only a name in a catalog.
		from := s.Source
		if !strings.Contains(from, "/") || !strings.ContainsAny(from, ".:") {
			from = s.Resolved
		}
		w := Want{Label: cmp.Or(s.Name, redact(from))}
		if rest, ok := strings.CutPrefix(from, "git://"); ok {
			// ToolHive's git:// only marks the kind: it clones over HTTPS.
			rest, w.Path, _ = strings.Cut(rest, "#")
			host, repo, _ := strings.Cut(rest, "/")
			repo, w.Ref, _ = strings.Cut(repo, "@")
			w.Git, w.Path, w.Commit = "https://"+host+"/"+strings.TrimSuffix(repo, ".git")+".git", folder(w.Path), s.Digest
			w.Names = []string{s.Name}
		} else if w.OCI, w.Ref = splitReference(from); strings.Contains(w.OCI, "/") {
			w.Digest = s.Digest
		} else {
			r.skip(w.Label, "it was built on this machine, or the file does not say where it came from")
			continue
		}
		if len(s.Provenance) > 0 {
			r.skip("the signer of "+w.Label, "the skill is pinned by its digest, but its signer is not checked")
		}
		r.Wants = append(r.Wants, w)
	}
	return r, nil
}

// splitReference parts host/repository[:tag][@digest].
func splitReference(s string) (repository, ref string) {
	repository = strings.TrimPrefix(s, "oci://")
	if at := strings.LastIndex(repository, "@"); at > strings.LastIndex(repository, "/") {
		repository, ref = repository[:at], repository[at+1:]
	}
	if colon := strings.LastIndex(repository, ":"); colon > strings.LastIndex(repository, "/") {
		repository, ref = repository[:colon], cmp.Or(ref, repository[colon+1:])
	}
	return repository, ref
}
