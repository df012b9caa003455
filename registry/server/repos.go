package server

import (
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/access"
)

func (s *Server) listRepos(c *gin.Context, caller access.Caller) error {
	if err := caller.RequireSomewhere(api.Publish); err != nil {
		return err
	}
	repos, err := s.Syncer.List(c.Request.Context())
	if err == nil {
		c.JSON(http.StatusOK, slices.DeleteFunc(repos, func(r api.Repo) bool { return !caller.Has(api.Publish, r.Namespace) }))
	}
	return err
}

func (s *Server) addRepo(c *gin.Context, caller access.Caller) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	request, err := decode[api.AddRepo](c)
	if err != nil {
		return err
	}
	report, err := s.Syncer.Add(c.Request.Context(), caller.Actor(), request)
	if err == nil {
		c.JSON(http.StatusOK, report)
	}
	return err
}

func (s *Server) sync(c *gin.Context, caller access.Caller) error {
	request, err := decode[api.SyncRequest](c)
	if err != nil {
		return err
	}
	namespace := api.AllNamespaces
	if request.Namespace != "" {
		if namespace, err = skill.ParseNamespace(request.Namespace); err != nil {
			return err
		}
	}
	if err := caller.RequirePublish(namespace); err != nil {
		return err
	}
	reports, err := s.Syncer.Sync(c.Request.Context(), request.Namespace)
	if err == nil {
		c.JSON(http.StatusOK, reports)
	}
	return err
}
