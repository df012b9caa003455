package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/skillpkg/skillpkg/client/layout"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/client/notice"
	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

const (
	noticesLast  = time.Hour        // before an install with nothing to do asks again
	noticesRetry = 10 * time.Minute // the same, after a failure

	vendoredNotices = layout.DirName + "/revocations.json"
)

// A scope is what one revocation list speaks for.
type scope struct{ registry, namespace string }

func scopeOf(e *lockfile.Entry) scope {
	namespace, _ := skill.Split(e.Name)
	return scope{e.Registry, namespace}
}

// namespacesOf returns the namespaces that a lock has skills of, by registry.
func namespacesOf(lock *lockfile.Lock) map[string][]string {
	all := map[string][]string{}
	for _, e := range lock.Entries {
		if s := scopeOf(e); s.registry != "" && !slices.Contains(all[s.registry], s.namespace) {
			all[s.registry] = append(all[s.registry], s.namespace)
		}
	}
	return all
}

// noticeBoard is all that a job knows of notices.
type noticeBoard struct {
	mu       sync.Mutex
	scopes   map[scope]*scopeNotices
	vendored map[string]map[string]notice.Record // by registry and namespace
	vendor   []byte                              // the file that holds those
}

type scopeNotices struct {
	*notice.Copy
	url       string
	due       time.Time
	asked     bool  // in this job
	fresh     bool  // and the answer was good
	vendorErr error // what is wrong with the vendor folder's copy
}

// withNotices calls do with what the vendor folder, the cache and this job know of a scope.
func (j *job) withNotices(s scope, do func(*scopeNotices)) {
	b := &j.notices
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.scopes == nil {
		if b.scopes = map[scope]*scopeNotices{}; j.vendored {
			// What cannot be read shows below, as lists that are missing.
			b.vendor, _ = os.ReadFile(j.path(vendoredNotices))
			_ = json.Unmarshal(b.vendor, &b.vendored)
		}
	}
	if b.scopes[s] == nil {
		b.scopes[s] = j.loadNotices(s)
	}
	do(b.scopes[s])
}

func (j *job) loadNotices(s scope) *scopeNotices {
	registry := j.manifest.Registries[s.registry]
	keys, _ := registry.PublicKeys() // the gate has read them
	n := &scopeNotices{Copy: notice.New(s.namespace, keys), url: registry.URL}
	if u, err := remote.ParseURL(registry.URL); err == nil {
		n.url = u.String()
	}
	if j.vendored {
		record := j.notices.vendored[s.registry][s.namespace]
		n.vendorErr, n.Advisories = n.Load(record), record.Advisories
	}
	var record notice.Record
	if store, err := j.cache(); err != nil {
		return n
	} else if data := store.Notices(n.url, s.namespace); data == nil {
		return n
	} else if err = json.Unmarshal(data, &record); err != nil {
		j.warn(fmt.Errorf("the cache's revocation list of %s is damaged: %w", s.namespace, err))
		return n
	}
	switch err := n.Load(record); {
	case err == nil:
		n.due, n.Advisories = record.Due, record.Advisories
	case !errors.Is(err, notice.ErrNoList):
		j.warn(fmt.Errorf("the cache's revocation list of %s is damaged: %w", s.namespace, err))
	case time.Until(record.Due) <= noticesRetry: // a failure was noted
		n.due = record.Due
	}
	return n
}

// hear takes in a registry's answer about namespaces, or its failure to give one.
func (j *job) hear(registry string, namespaces []string, answer api.NoticesByNamespace, failure error) {
	for _, namespace := range namespaces {
		j.withNotices(scope{registry, namespace}, func(n *scopeNotices) {
			n.asked, n.due = true, time.Now().Add(noticesRetry)
			if failure != nil {
				j.warn(fmt.Errorf("cannot check %s for revoked versions, so the last known lists apply: %w", n.url, failure))
			} else if err := n.Add(answer[namespace].Revocations); err != nil {
				j.warn(fmt.Errorf("the revocation list of %s from %s: %w; the last known one applies", namespace, n.url, err))
			} else {
				n.fresh, n.due, n.Advisories = true, time.Now().Add(noticesLast), answer[namespace].Advisories
			}
			if err := j.keepNotices(namespace, n); err != nil {
				j.warn(fmt.Errorf("cannot keep the revocation lists of %s: %w", n.url, err))
			}
		})
	}
}

func (j *job) keepNotices(namespace string, n *scopeNotices) error {
	store, err := j.cache()
	if err != nil {
		return err
	}
	return store.UpdateNotices(n.url, namespace, func(data []byte) ([]byte, error) {
		// Another process may have learnt more since; what is damaged is dropped.
		var old notice.Record
		_ = json.Unmarshal(data, &old)
		_ = n.Load(old)
		record := n.Over(old)
		if record.Due = n.due; !n.fresh {
			record.Advisories = old.Advisories
		}
		return json.Marshal(record)
	})
}

// hearVersions takes in the notices that came with version lists.
func (j *job) hearVersions(registry string, answer *api.Versions) {
	namespaces := namespacesOf(j.locked)[registry]
	for _, sk := range answer.Skills {
		if namespace, _ := skill.Split(sk.Name); !slices.Contains(namespaces, namespace) && j.registryOf(sk.Name) == registry {
			namespaces = append(namespaces, namespace)
		}
	}
	j.hear(registry, namespaces, answer.Notices, nil)
}

// refreshNotices starts one request to each registry of lock that is urgent or
// has a list that is due, unless this job has asked it already.
func (j *job) refreshNotices(ctx context.Context, lock *lockfile.Lock, urgent func(registry string) bool) (wait func()) {
	var requests sync.WaitGroup
	for registry, namespaces := range namespacesOf(lock) {
		ask := false
		for _, namespace := range namespaces {
			j.withNotices(scope{registry, namespace}, func(n *scopeNotices) {
				left := time.Until(n.due) // more than an hour, if the clock was set back
				ask = ask || !n.asked && (left <= 0 || left > noticesLast || urgent(registry))
			})
		}
		if !ask || j.Offline {
			continue
		}
		requests.Go(func() {
			var answer api.NoticesByNamespace
			client, err := j.connect(registry)
			if err == nil {
				answer, err = client.Notices(ctx, namespaces)
			}
			if ctx.Err() == nil {
				j.hear(registry, namespaces, answer, err)
			}
		})
	}
	return requests.Wait
}

// checkVendoredNotices refuses a vendor folder that has lost a list which lock needs.
func (j *job) checkVendoredNotices(lock *lockfile.Lock) (err error) {
	if !j.vendored || j.revendor || j.locked.Conflicted {
		return nil
	}
	before, now := namespacesOf(j.locked), namespacesOf(lock)
	for _, registry := range slices.Sorted(maps.Keys(now)) {
		for _, namespace := range now[registry] {
			j.withNotices(scope{registry, namespace}, func(n *scopeNotices) {
				if n.vendorErr == nil || !slices.Contains(before[registry], namespace) {
					return
				}
				damage := fault.Refused.New("the revocation list of %s in %s: %w", namespace, vendoredNotices, n.vendorErr)
				if n.fresh && !lock.Equal(j.locked) {
					j.warn(fmt.Errorf("%w; it is written again", damage))
				} else if err == nil {
					err = fault.Hint(damage, "`skillpkg vendor` writes the vendor folder again from the sources")
				}
			})
		}
	}
	return err
}

// vendorNotices stages the vendor folder's copy of the lists that lock needs.
func (j *job) vendorNotices(lock *lockfile.Lock) error {
	records := map[string]map[string]notice.Record{}
	for registry, namespaces := range namespacesOf(lock) {
		records[registry] = map[string]notice.Record{}
		for _, namespace := range namespaces {
			j.withNotices(scope{registry, namespace}, func(n *scopeNotices) { records[registry][namespace] = n.Over(notice.Record{}) })
			if len(records[registry][namespace].Lists) == 0 {
				return fault.Hint(fmt.Errorf("there is no revocation list of %s to put in %s/", namespace, layout.DirName),
					"run the command again when %s can be reached", j.manifest.Registries[registry].URL)
			}
		}
	}
	data, err := json.MarshalIndent(records, "", "  ")
	if data = append(data, '\n'); err != nil || len(records) == 0 || bytes.Equal(data, j.notices.vendor) {
		return err
	}
	return j.workspace.WriteFile(j.path(vendoredNotices), bytes.NewReader(data))
}
