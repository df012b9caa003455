package remote

import (
	"context"
	"net/http"

	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// Attach pushes a referrer to a release of the named skill.
func (c *Client) Attach(ctx context.Context, name string, r artifact.Referrer) error {
	repository := "/v2/" + skill.OCIName(name)
	err := c.Call(ctx, http.MethodPost, repository+"/blobs/uploads/?digest="+string(artifact.DigestOf(r.Content)),
		document{"application/octet-stream", r.Content}, nil)
	if err != nil {
		return err
	}
	return c.Call(ctx, http.MethodPut, repository+"/manifests/"+string(artifact.DigestOf(r.Manifest)),
		document{string(types.OCIManifestSchema1), r.Manifest}, nil)
}
