package server

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"
)

// catchUp makes the API, and every write, see all that came before: the
// requests of one command may each reach another replica.
func (s *Server) catchUp(c *gin.Context) {
	if r := c.Request; strings.HasPrefix(r.URL.Path, "/api/") || r.Method != http.MethodGet && r.Method != http.MethodHead {
		s.Store.CatchUp()
	}
}
