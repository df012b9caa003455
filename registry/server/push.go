package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/store"
)

const (
	maxPushedManifest = 16 << 10
	// Referrers of these types, such as tag proofs, are the registry's to make.
	reservedTypes = "application/vnd.skillpkg."
)

var errOnlyReferrers = &statusError{status: http.StatusMethodNotAllowed,
	message: "this registry takes only referrers of its releases, such as signatures: publish with a git tag"}

// publishing runs h with the skill that the path names, if the caller may publish there.
func publishing(h func(*gin.Context, store.Actor, *store.Skill) error) handler {
	return func(c *gin.Context, caller access.Caller) error {
		if caller.Anonymous() {
			// The same answer for every name, and a challenge to log in.
			return caller.RequirePublish("")
		}
		return inSkill(func(c *gin.Context, sk *store.Skill) error {
			namespace, _ := skill.Split(sk.Name)
			if err := caller.RequirePublish(namespace); err != nil {
				return err
			}
			return h(c, caller.Actor(), sk)
		})(c, caller)
	}
}

func readBody(c *gin.Context, what string, limit int64) ([]byte, error) {
	_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(bodyTimeout))
	data, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, fault.TooLarge.New("the %s is over the limit of %d KiB for a referrer, and this registry takes nothing else", what, limit>>10)
	} else if err != nil {
		return nil, fault.Invalid.New("reading the %s: %w", what, err)
	}
	return data, nil
}

// upload serves the POST that starts a blob, a PATCH that adds to it and the
// PUT that ends it. A POST with ?digest= is all three.
func (s *Server) upload(c *gin.Context, _ store.Actor, sk *store.Skill) (err error) {
	ctx, id := c.Request.Context(), c.Param("id")
	chunk := store.Chunk{Offset: -1}
	if c.Request.Method != http.MethodPatch {
		chunk.Digest = artifact.Digest(c.Query("digest"))
		if (chunk.Digest != "" || id != "") && !chunk.Digest.Valid() {
			return errDigestInvalid
		}
	}
	if start, _, ok := strings.Cut(c.GetHeader("Content-Range"), "-"); ok {
		if chunk.Offset, err = strconv.Atoi(start); err != nil {
			return fault.Invalid.New("Content-Range is not of the form START-END")
		}
	}
	if chunk.Data, err = readBody(c, "blob", store.MaxUploadBytes); err != nil {
		return err
	}
	if id == "" {
		if id, err = s.Store.StartUpload(ctx, sk); err != nil {
			return err
		}
	}
	size, err := s.Store.Upload(ctx, sk, id, chunk)
	blobs := "/v2/" + skill.OCIName(sk.Name) + "/blobs/"
	switch {
	case errors.Is(err, store.ErrNoUpload):
		return &statusError{http.StatusNotFound, "BLOB_UPLOAD_UNKNOWN", err.Error()}
	case errors.Is(err, store.ErrUploadOffset):
		return &statusError{http.StatusRequestedRangeNotSatisfiable, "BLOB_UPLOAD_INVALID", err.Error()}
	case errors.Is(err, store.ErrUploadDigest):
		return &statusError{http.StatusBadRequest, "DIGEST_INVALID", err.Error()}
	case err != nil:
		return err
	case chunk.Digest != "":
		created(c, blobs, chunk.Digest)
	default:
		c.Header("Location", blobs+"uploads/"+id)
		c.Header("Range", fmt.Sprintf("0-%d", max(size-1, 0)))
		c.Status(http.StatusAccepted)
	}
	return nil
}

func created(c *gin.Context, folder string, digest artifact.Digest) {
	c.Header("Location", folder+string(digest))
	c.Header("Docker-Content-Digest", string(digest))
	c.Status(http.StatusCreated)
}

func badManifest(format string, args ...any) error {
	return &statusError{http.StatusBadRequest, "MANIFEST_INVALID", fmt.Sprintf(format, args...)}
}

func (s *Server) attach(c *gin.Context, by store.Actor, sk *store.Skill) error {
	ctx, digest := c.Request.Context(), artifact.Digest(c.Param("reference"))
	if !digest.Valid() {
		return errOnlyReferrers // which have no tags
	}
	raw, err := readBody(c, "manifest", maxPushedManifest)
	if err != nil {
		return err
	}
	if artifact.DigestOf(raw) != digest {
		return &statusError{http.StatusBadRequest, "DIGEST_INVALID", "the manifest does not have the digest given"}
	}
	m, err := parseReferrer(raw)
	if err != nil {
		return err
	}
	release := sk.Digest(artifact.Digest(m.Subject.Digest.String()))
	if release == nil {
		return badManifest("its subject is no release of %s", sk.Name)
	}
	head, err := s.Store.Head(ctx, release)
	if err != nil {
		return err
	}
	referrer := artifact.Referrer{Type: string(m.Layers[0].MediaType), Manifest: raw}
	if referrer.Content, err = s.Store.Uploaded(ctx, sk, artifact.Digest(m.Layers[0].Digest.String())); err != nil {
		return err
	}
	switch {
	case len(referrer.Content) == 0:
		return &statusError{http.StatusBadRequest, "MANIFEST_BLOB_UNKNOWN", "its layer is empty, was not uploaded, or has expired"}
	case !describes(m.Layers[0], referrer.Content) || !describes(*m.Subject, head.Manifest) || m.Subject.MediaType != types.OCIManifestSchema1:
		return badManifest("it misdescribes its layer or its subject")
	}
	isSignature := false
	if referrer.Type == trust.BundleType {
		if isSignature, err = trust.CheckBundle(referrer.Content, release.Digest); err != nil {
			return badManifest("its layer %v", err)
		}
	}
	if err := s.Store.Attach(ctx, by, release, referrer, isSignature); err != nil {
		return err
	}
	c.Header("OCI-Subject", string(release.Digest))
	created(c, "/v2/"+skill.OCIName(sk.Name)+"/manifests/", digest)
	return nil
}

// parseReferrer accepts only the shape that install streams and vendor folders can hold.
func parseReferrer(raw []byte) (*v1.Manifest, error) {
	var m v1.Manifest
	switch err := json.Unmarshal(raw, &m); {
	case err != nil:
		return nil, badManifest("it is no OCI manifest: %v", err)
	case m.Subject == nil:
		return nil, errOnlyReferrers
	case m.SchemaVersion != 2 || m.MediaType != types.OCIManifestSchema1 || len(m.Layers) != 1 || !describes(m.Config, []byte(artifact.EmptyConfig)):
		return nil, badManifest("a referrer must be an OCI image manifest with the empty config and one layer")
	}
	layerType := string(m.Layers[0].MediaType)
	if plain, _, err := mime.ParseMediaType(layerType); err != nil || !strings.EqualFold(plain, layerType) || !strings.Contains(plain, "/") {
		return nil, badManifest("%.100q is no media type", layerType)
	}
	for _, t := range []string{layerType, m.ArtifactType} {
		if strings.HasPrefix(strings.ToLower(t), reservedTypes) {
			return nil, badManifest("only the registry makes referrers of type %.100s", t)
		}
	}
	return &m, nil
}

// describes reports whether d leads to content, and nowhere else.
func describes(d v1.Descriptor, content []byte) bool {
	return d.Digest == artifact.DigestOf(content).Hash() && d.Size == int64(len(content)) &&
		len(d.URLs) == 0 && (d.Data == nil || slices.Equal(d.Data, content))
}
