package server

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/registry/webhook"
)

func (s *Server) publishingRoutes(e *gin.Engine) {
	e.POST(api.RemoveRepoPath, s.handle(s.removeRepo))
	e.POST(api.WebhookPath, s.handle(s.showWebhook))
	e.POST(api.ProgressPath, s.handle(s.progress))
	e.POST(api.HooksPath+"/:id", s.handle(s.hook))
	e.GET(api.TagKeysPath+"/:namespace", s.handle(s.tagKeys))
	e.PUT(api.TagKeysPath+"/:namespace", s.handle(s.tagKeys))
}

// oneRepo returns the repository that ref means, among those in namespaces that the caller administers.
func (s *Server) oneRepo(c *gin.Context, caller access.Caller, ref api.RepoRef) (*store.Repo, error) {
	repos, err := s.Syncer.Matching(c.Request.Context(), ref)
	if err != nil {
		return nil, err
	}
	switch repos = slices.DeleteFunc(repos, func(r store.Repo) bool { return !caller.Has(api.Admin, r.Namespace) }); len(repos) {
	case 0:
		return nil, cmp.Or(caller.RequireNamespaceAdmin(cmp.Or(ref.Namespace, api.AllNamespaces)),
			fault.Hint(fault.NotFound.New("it follows no repository at that address"), "see `skillpkg repo list`"))
	case 1:
		return &repos[0], nil
	}
	return nil, fault.Hint(fault.Invalid.New("%d namespaces follow %s", len(repos), repos[0].URL), "say which, as in --namespace %s", repos[0].Namespace)
}

func (s *Server) removeRepo(c *gin.Context, caller access.Caller) error {
	ctx := c.Request.Context()
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	ref, err := decode[api.RepoRef](c)
	if err != nil {
		return err
	}
	repo, err := s.oneRepo(c, caller, ref)
	if err != nil {
		return err
	}
	if err := s.Syncer.Remove(ctx, caller.Actor(), repo); err != nil {
		return err
	}
	if err := s.Store.Count(ctx, repo); err != nil {
		return err
	}
	c.JSON(http.StatusOK, repo.Repo)
	return nil
}

func (s *Server) showWebhook(c *gin.Context, caller access.Caller) error {
	ctx := c.Request.Context()
	request, err := decode[api.WebhookRequest](c)
	if err != nil {
		return err
	}
	repo, err := s.oneRepo(c, caller, request.RepoRef)
	if err != nil {
		return err
	}
	offered := cmp.Or(request.Secret, webhook.NewSecret())
	if len(offered) < 16 || len(offered) > 256 || strings.ContainsFunc(offered, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fault.Invalid.New("a webhook's secret is 16 to 256 ASCII characters, without spaces")
	}
	secret, err := s.Store.SetWebhookSecret(ctx, caller.Actor(), repo, offered, request.Rotate || request.Secret != "")
	if err == nil {
		c.Header("Cache-Control", "no-store")
		c.JSON(http.StatusOK, api.Webhook{Path: api.HooksPath + "/" + repo.ID, Secret: secret})
	}
	return err
}

func (s *Server) hook(c *gin.Context, _ access.Caller) error {
	id := c.Param("id")
	secret, err := s.Store.WebhookSecret(c.Request.Context(), id)
	if err != nil {
		return err
	}
	_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(bodyTimeout))
	ok, err := webhook.Verify(c.Request.Header, http.MaxBytesReader(c.Writer, c.Request.Body, webhook.MaxBody), secret, time.Now())
	if large, is := errors.AsType[*http.MaxBytesError](err); is {
		return fault.TooLarge.New("the delivery is over the limit of %d MiB", large.Limit>>20)
	} else if !ok {
		return fault.Hint(fault.Unauthorized.New("no repository has this webhook and secret"), "`skillpkg repo webhook URL` shows both")
	}
	s.Syncer.Cue(id)
	c.String(http.StatusAccepted, "ok\n")
	return nil
}

func (s *Server) progress(c *gin.Context, caller access.Caller) error {
	ctx := c.Request.Context()
	request, err := decode[api.ProgressRequest](c)
	if err != nil {
		return err
	}
	repos, err := s.Syncer.Matching(ctx, request.RepoRef)
	if err != nil {
		return err
	}
	all := []api.Progress{}
	for _, repo := range repos {
		if caller.CanRead(repo.Namespace) {
			p, err := s.Syncer.Progress(ctx, &repo, request, caller.Has(api.Publish, repo.Namespace))
			if err != nil {
				return err
			}
			all = append(all, p)
		}
	}
	c.JSON(http.StatusOK, all)
	return nil
}

func (s *Server) tagKeys(c *gin.Context, caller access.Caller) error {
	ctx := c.Request.Context()
	namespace, err := skill.ParseNamespace(c.Param("namespace"))
	if err != nil {
		return err
	}
	if c.Request.Method == http.MethodGet {
		err = caller.RequirePublish(namespace)
	} else if err = caller.RequireNamespaceAdmin(namespace); err == nil {
		var request api.TagKeys
		if request, err = decode[api.TagKeys](c); err == nil {
			err = s.Syncer.SetTagKeys(ctx, caller.Actor(), namespace, request.Keys)
		}
	}
	if err != nil {
		return err
	}
	rule, err := s.Syncer.TagKeys(ctx, namespace)
	if err == nil {
		c.JSON(http.StatusOK, rule)
	}
	return err
}
