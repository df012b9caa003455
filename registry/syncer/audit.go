package syncer

import (
	"context"
	"fmt"
	"strings"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/registry/store"
)

// auditRepo puts a repository's settings in the audit log. Its URL has no credentials.
func (s *Syncer) auditRepo(ctx context.Context, by store.Actor, repo *store.Repo, isNew, hasCredentials bool) error {
	action, details := "repo.set", []string{repo.URL, api.Visibility(repo.Public)}
	if isNew {
		action = "repo.add"
	}
	if repo.Snapshots {
		details = append(details, "snapshots")
	}
	if repo.TagPrefix != "" {
		details = append(details, fmt.Sprintf("tag prefix %q", repo.TagPrefix))
	}
	if hasCredentials {
		details = append(details, "new credentials")
	}
	return s.config.Store.Record(ctx, by, action, repo.Namespace, strings.Join(details, ", "))
}

// maxAudited is how many versions an entry names; a first sync may have half a million.
const maxAudited = 20

// auditSync puts what a sync changed, if anything, in the audit log.
func (s *Syncer) auditSync(ctx context.Context, repo *store.Repo, report *api.SyncReport) error {
	var changes []string
	count := 0
	note := func(change string) {
		if count++; count <= maxAudited {
			changes = append(changes, change)
		}
	}
	for _, p := range report.Published {
		for _, v := range p.Versions {
			note(p.Name + "@" + v)
		}
	}
	for _, name := range report.Archived {
		note(name + " archived")
	}
	if count == 0 {
		return nil
	} else if count > maxAudited {
		changes = append(changes, fmt.Sprintf("and %d more", count-maxAudited))
	}
	return s.config.Store.Record(ctx, store.Itself, "repo.sync", repo.Namespace, strings.Join(changes, ", ")+" from "+repo.URL)
}
