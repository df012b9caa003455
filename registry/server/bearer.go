package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/front"
)

// docker sends credentials only if GET /v2/ challenges it, and after a Basic
// challenge it gives up without them. So /v2 challenges with Bearer, and
// bearerPath has a token for those with no credentials too.
const (
	bearerPath     = "/v2/token"
	anonymousToken = "anonymous"
)

type bearerAnswer struct {
	Token       string `json:"token"`
	AccessToken string `json:"access_token"`
	ExpiresIn   int    `json:"expires_in"`
}

// bearer hands back the token that it was given, so that revoking one leaves no second to outlive it.
func (s *Server) bearer(c *gin.Context, _ access.Caller) (bearerAnswer, error) {
	token, err := tokenOf(c.Request)
	if err == nil && c.Request.Method == http.MethodPost { // OAuth 2, as containerd and oras speak it
		var body []byte
		if body, err = readBody(c, "form", maxPushedManifest); err != nil {
			return bearerAnswer{}, err
		}
		form, _ := url.ParseQuery(string(body)) // what is malformed holds no token
		token = cmp.Or(form.Get("password"), form.Get("refresh_token"), token)
		_, err = s.Guard.Identify(token)
	}
	token = cmp.Or(token, anonymousToken)
	return bearerAnswer{token, token, 3600}, err
}

var errLogIn = fault.Unauthorized.New("take a token from %s; it needs no credentials for public skills", bearerPath)

// challenge tells an OCI client where to take its credentials.
func (s *Server) challenge(c *gin.Context) {
	c.Header("Docker-Distribution-API-Version", "registry/2.0")
	c.Header("WWW-Authenticate", fmt.Sprintf(`Bearer realm=%q,service="skillpkg"`, front.Origin(c.Request)+bearerPath))
}
