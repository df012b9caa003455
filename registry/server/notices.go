package server

import (
	"context"
	"net/http"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry/access"
)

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
