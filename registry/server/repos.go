package server

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/internal/api"
)

func (s *Server) listRepos(c *gin.Context) error {
	repos, err := s.Syncer.List(c.Request.Context())
	if err == nil {
		c.JSON(http.StatusOK, repos)
	}
	return err
}

func (s *Server) addRepo(c *gin.Context) error {
	request, err := decode[api.AddRepo](c)
	if err != nil {
		return err
	}
	report, err := s.Syncer.Add(c.Request.Context(), request)
	if err == nil {
		c.JSON(http.StatusOK, report)
	}
	return err
}

func (s *Server) sync(c *gin.Context) error {
	request, err := decode[api.SyncRequest](c)
	if err != nil {
		return err
	}
	reports, err := s.Syncer.Sync(c.Request.Context(), request.Namespace)
	if err == nil {
		c.JSON(http.StatusOK, reports)
	}
	return err
}
