package server

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/registry/access"
)

// accessRoutes adds the routes for tokens, namespaces and the audit log. Package access holds their rules.
func (s *Server) accessRoutes(e *gin.Engine) {
	e.GET(api.WhoAmIPath, s.handle(answering(func(_ *gin.Context, caller access.Caller) (*api.Token, error) {
		return caller.Token()
	})))
	e.GET(api.TokensPath, s.handle(answering(func(_ *gin.Context, caller access.Caller) ([]*api.Token, error) {
		return caller.Tokens()
	})))
	e.POST(api.TokensPath, s.handle(answering(createToken)))
	e.DELETE(api.TokensPath+"/:token", s.handle(answering(func(c *gin.Context, caller access.Caller) (*api.Token, error) {
		return caller.RevokeToken(c.Request.Context(), c.Param("token"))
	})))
	e.GET(api.NamespacesPath, s.handle(answering(func(c *gin.Context, caller access.Caller) ([]api.Namespace, error) {
		return caller.DescribeNamespaces(c.Request.Context())
	})))
	e.POST(api.NamespacesPath, s.handle(answering(createNamespace)))
	e.PATCH(api.NamespacesPath+"/:namespace", s.handle(answering(changeNamespace)))
	e.GET(api.LogPath, s.handle(answering(auditLog)))
	e.Match([]string{http.MethodGet, http.MethodPost}, bearerPath, s.handle(answering(s.bearer)))
}

// answering sends what h returns as JSON that no cache may keep.
func answering[T any](h func(*gin.Context, access.Caller) (T, error)) handler {
	return func(c *gin.Context, caller access.Caller) error {
		answer, err := h(c, caller)
		if err == nil {
			c.Header("Cache-Control", "no-store")
			c.JSON(http.StatusOK, answer)
		}
		return err
	}
}

func createToken(c *gin.Context, caller access.Caller) (*api.IssuedToken, error) {
	request, err := decode[api.NewToken](c)
	if err != nil {
		return nil, err
	}
	return caller.CreateToken(c.Request.Context(), request)
}

func createNamespace(c *gin.Context, caller access.Caller) (api.Namespace, error) {
	request, err := decode[api.Namespace](c)
	if err != nil {
		return request, err
	}
	return caller.CreateNamespace(c.Request.Context(), request.Name, request.Public)
}

func changeNamespace(c *gin.Context, caller access.Caller) (api.Namespace, error) {
	change, err := decode[api.NamespaceChange](c)
	if err != nil {
		return api.Namespace{}, err
	}
	return caller.ChangeNamespace(c.Request.Context(), c.Param("namespace"), change)
}

func auditLog(c *gin.Context, caller access.Caller) (api.LogPage, error) {
	var q api.LogQuery
	if err := c.ShouldBindQuery(&q); err != nil {
		return api.LogPage{}, fault.Invalid.New("the query is not one that the log takes: %w", err)
	}
	return caller.AuditLog(c.Request.Context(), q)
}
