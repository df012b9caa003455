package server

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/resolver/version"
)

func (s *Server) setStatus(c *gin.Context, caller access.Caller) error {
	ctx := c.Request.Context()
	change, err := decode[api.StatusChange](c)
	if err != nil {
		return err
	}
	sk, err := skillToChange(ctx, caller, change.Name)
	if err != nil {
		return err
	}
	name := sk.Name
	reason, err := reasonOf(change)
	if err != nil {
		return err
	}
	release, err := releaseOf(sk, change.Version)
	if err != nil {
		return err
	}
	report := api.StatusReport{Name: name, Version: release.Version.String()}
	if report.Status, err = s.Store.SetStatus(ctx, release, change.Action, reason); err != nil {
		return err
	}
	action := "version." + string(change.Action)
	if change.Undo {
		action = "version.un" + string(change.Action)
	}
	if err := caller.Record(ctx, action, name+"@"+report.Version, reason); err != nil {
		return err
	}
	s.Log.Info("status changed", "skill", name, "version", report.Version, "action", change.Action, "undo", change.Undo, "reason", reason)
	if change.Action == api.Revoke {
		same, err := s.Store.SameContent(ctx, release)
		if err != nil {
			return err
		}
		report.SameContent = slices.DeleteFunc(same, func(other string) bool {
			namespace, _ := skill.Split(other)
			return !caller.CanRead(namespace)
		})
	}
	c.JSON(http.StatusOK, report)
	return nil
}

// skillToChange returns a skill, if the caller may publish it.
func skillToChange(ctx context.Context, caller access.Caller, typed string) (*store.Skill, error) {
	name, err := skill.ParseName(typed)
	if err != nil {
		return nil, fault.Invalid.New("%w", err)
	}
	namespace, _ := skill.Split(name)
	if err := caller.RequirePublish(namespace); err != nil {
		return nil, err
	}
	sk, err := caller.Skill(ctx, name)
	if err == nil && sk == nil {
		err = fault.NotFound.New("it has no skill %s", name)
	}
	return sk, err
}

func releaseOf(sk *store.Skill, number string) (*store.Release, error) {
	v, err := version.Parse(number)
	if err != nil {
		return nil, fault.Invalid.New("%w", err)
	}
	if release := sk.Version(v); release != nil {
		return release, nil
	}
	return nil, fault.Hint(fault.NotFound.New("%s has no version %s", sk.Name, v), "`skillpkg info %s` lists them all", sk.Name)
}

// reasonOf returns a change's reason on one line, or "" for an undo.
func reasonOf(change api.StatusChange) (string, error) {
	switch reason := strings.Join(strings.Fields(change.Reason), " "); {
	case change.Undo && change.Action == api.Revoke:
		return "", fault.Hint(fault.Invalid.New("a revocation cannot be undone"), "publish the same files as a new version")
	case change.Undo:
		return "", nil
	case reason == "":
		return "", fault.Invalid.New("the reason is empty; users will want one")
	case utf8.RuneCountInString(reason) > api.MaxReason:
		return "", fault.TooLarge.New("the reason is over the limit of %d characters", api.MaxReason)
	case strings.ContainsFunc(reason, unicode.IsControl):
		return "", fault.Invalid.New("the reason holds a control character")
	default:
		return reason, nil
	}
}

func (s *Server) notices(c *gin.Context, caller access.Caller) error {
	request, err := decode[api.NoticesRequest](c)
	if err != nil {
		return err
	}
	if err := checkBatch(len(request.Namespaces)); err != nil {
		return err
	}
	answer, err := s.noticesOf(c.Request.Context(), caller, request.Namespaces)
	if err == nil {
		c.JSON(http.StatusOK, answer)
	}
	return err
}

// A noticeBoard keeps each namespace's signed notices until the store changes.
type noticeBoard struct {
	mu     sync.Mutex
	cursor int64
	signed api.NoticesByNamespace // has every namespace; the zero Notices are yet to be made
}

// noticesOf returns the notices of those of namespaces that the caller may read.
func (s *Server) noticesOf(ctx context.Context, caller access.Caller, namespaces []string) (api.NoticesByNamespace, error) {
	b := &s.board
	b.mu.Lock()
	defer b.mu.Unlock()
	if cursor, _ := s.Store.Cursor(); cursor != b.cursor {
		b.cursor, b.signed = cursor, api.NoticesByNamespace{}
		for _, namespace := range s.Store.Namespaces() {
			b.signed[namespace] = api.Notices{}
		}
	}
	answer := api.NoticesByNamespace{}
	for _, namespace := range namespaces {
		n, exists := b.signed[namespace]
		if !exists || !caller.CanRead(namespace) {
			continue
		}
		if n.Revocations == nil {
			var err error
			if n, err = s.signNotices(ctx, namespace); err != nil {
				return nil, err
			}
			b.signed[namespace] = n
		}
		answer[namespace] = n
	}
	return answer, nil
}

func (s *Server) signNotices(ctx context.Context, namespace string) (api.Notices, error) {
	marked, err := s.Store.Marked(ctx, namespace)
	if err != nil {
		return api.Notices{}, err
	}
	n, list := api.Notices{Advisories: map[string]api.Status{}}, trust.Revocations{Namespace: namespace}
	for _, m := range marked {
		if m.Revoked != "" {
			list.Revoked = append(list.Revoked, trust.Revocation{Name: m.Name, Version: m.Version, Digest: m.Digest, Reason: m.Revoked})
		} else {
			n.Advisories[m.Name+"@"+m.Version] = m.Status
		}
	}
	renames, err := s.Store.Renames(ctx, namespace)
	if err != nil {
		return n, err
	}
	for old, name := range renames {
		n.Advisories[old] = api.Status{Renamed: name}
	}
	n.Revocations, err = list.Sign(s.Signers)
	return n, err
}

// statusesOf returns, by version, the releases that are not in good standing.
func statusesOf(sk *store.Skill) map[string]api.Status {
	statuses := map[string]api.Status{}
	for _, r := range sk.Releases {
		if r.Status != (api.Status{}) {
			statuses[r.Version.String()] = r.Status
		}
	}
	return statuses
}

// servable returns r, or nil if it is revoked.
func servable(r *store.Release) *store.Release {
	if r == nil || r.Revoked != "" {
		return nil
	}
	return r
}
