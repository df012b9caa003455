package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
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
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/resolver/version"
)

const latestTag = "latest"

var (
	errManifestUnknown = &statusError{http.StatusNotFound, "MANIFEST_UNKNOWN", "this skill has no such manifest"}
	errBlobUnknown     = &statusError{http.StatusNotFound, "BLOB_UNKNOWN", "this skill has no such blob"}
	errDigestInvalid   = &statusError{http.StatusBadRequest, "DIGEST_INVALID", "that is not a digest"}
)

// unknownName answers for a skill that is missing or private. Without a token
// it is a challenge, since oras sends its credentials only after one.
func unknownName(caller access.Caller) error {
	if caller.Anonymous() {
		return &statusError{status: http.StatusUnauthorized, message: "no such skill; no token was sent"}
	}
	return &statusError{http.StatusNotFound, "NAME_UNKNOWN", "no such skill"}
}

func ping(c *gin.Context, _ access.Caller) error {
	if c.GetHeader("Authorization") == "" {
		return errLogIn
	}
	c.Header("Docker-Distribution-API-Version", "registry/2.0")
	c.JSON(http.StatusOK, struct{}{})
	return nil
}

// inSkill runs h with the skill that the path names, if the caller may read it.
func inSkill(h func(*gin.Context, *store.Skill) error) handler {
	return func(c *gin.Context, caller access.Caller) error {
		name, err := skill.FromOCIName(c.Param("namespace") + "/" + c.Param("name"))
		if err != nil {
			return unknownName(caller)
		}
		sk, err := caller.Skill(c.Request.Context(), name)
		if err != nil {
			return err
		} else if sk == nil {
			return unknownName(caller)
		}
		return h(c, sk)
	}
}

func describe(c *gin.Context, mediaType string, digest artifact.Digest) {
	h := c.Writer.Header()
	values := []string{mediaType, string(digest), `"` + string(digest) + `"`}
	h["Content-Type"], h["Docker-Content-Digest"], h["Etag"] = values[0:1:1], values[1:2:2], values[2:3:3]
}

// serve sends content whole, or leaves ranges and conditions to net/http.
func serve(c *gin.Context, mediaType string, digest artifact.Digest, content store.Blob) error {
	defer content.Close()
	describe(c, mediaType, digest)
	if h := c.Request.Header; h["Range"] != nil || h["If-None-Match"] != nil || c.Request.Method == http.MethodHead {
		http.ServeContent(c.Writer, c.Request, "", time.Time{}, content)
		return nil
	}
	c.Writer.Header()["Content-Length"] = []string{strconv.FormatInt(content.Size, 10)}
	_, err := content.WriteTo(c.Writer)
	return err
}

func (s *Server) manifest(c *gin.Context, sk *store.Skill) error {
	const mediaType = string(types.OCIManifestSchema1)
	ctx, reference := c.Request.Context(), c.Param("reference")
	digest := artifact.Digest(reference)
	var release *store.Release
	if reference == latestTag {
		release = sk.Latest()
	} else if digest.Valid() {
		release = sk.Digest(digest)
	} else if v, err := version.Parse(strings.ReplaceAll(reference, "_", "+")); err == nil {
		release = sk.Version(v)
	}
	if release != nil && release.Revoked != "" {
		return &statusError{http.StatusNotFound, "MANIFEST_UNKNOWN", "this version is revoked: " + release.Revoked}
	}
	if release != nil {
		head, err := s.Store.Head(ctx, release)
		if err != nil {
			return err
		}
		return serve(c, mediaType, release.Digest, store.InMemory(head.Manifest))
	}
	if !digest.Valid() {
		return errManifestUnknown
	}
	manifest, err := s.Store.Part(ctx, sk, store.ReferrerManifest, digest)
	if err != nil {
		return err
	} else if manifest == nil {
		return errManifestUnknown
	}
	return serve(c, mediaType, digest, store.InMemory(manifest))
}

var emptyConfigDigest = artifact.DigestOf([]byte(artifact.EmptyConfig))

func (s *Server) blob(c *gin.Context, sk *store.Skill) error {
	const mediaType = "application/octet-stream"
	ctx, digest := c.Request.Context(), artifact.Digest(c.Param("digest"))
	if release := sk.Layer(digest); release != nil {
		layer, err := s.Store.OpenLayer(ctx, release, store.Plain)
		if errors.Is(err, store.ErrNoBlob) {
			s.Log.Error("a blob is lost", "encoding", store.Plain, "layer", digest)
			return errBlobUnknown
		} else if err != nil {
			return err
		}
		// A part of the layer, or word that it has not changed, is no download.
		if err = serve(c, mediaType, digest, layer); err == nil && c.Request.Method == http.MethodGet && c.Writer.Status() == http.StatusOK {
			s.Store.CountDownload(release)
		}
		return err
	}
	if digest == emptyConfigDigest {
		return serve(c, mediaType, digest, store.InMemory([]byte(artifact.EmptyConfig)))
	}
	if !digest.Valid() {
		return errBlobUnknown
	}
	data, err := s.Store.Part(ctx, sk, store.SmallBlob, digest)
	if err != nil {
		return err
	} else if data == nil {
		return errBlobUnknown
	}
	return serve(c, mediaType, digest, store.InMemory(data))
}

func (s *Server) referrers(c *gin.Context, sk *store.Skill) error {
	digest, wanted := artifact.Digest(c.Param("digest")), c.Query("artifactType")
	if _, err := v1.NewHash(string(digest)); err != nil {
		return errDigestInvalid
	}
	// Media types hold a plus sign, which people leave unescaped, and never a space.
	wanted = strings.ReplaceAll(wanted, " ", "+")
	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{}}
	if release := sk.Digest(digest); release != nil {
		head, err := s.Store.Head(c.Request.Context(), release)
		if err != nil {
			return err
		}
		for _, r := range head.Referrers {
			var m v1.Manifest
			_ = json.Unmarshal(r.Manifest, &m) // a damaged one is listed too, for the client to refuse
			d := artifact.Describe(types.OCIManifestSchema1, r.Manifest)
			d.ArtifactType, d.Annotations = m.ArtifactType, m.Annotations
			if wanted == "" || wanted == d.ArtifactType {
				index.Manifests = append(index.Manifests, d)
			}
		}
	}
	if wanted != "" {
		c.Header("OCI-Filters-Applied", "artifactType")
	}
	c.Header("Content-Type", string(types.OCIImageIndex))
	c.JSON(http.StatusOK, index)
	return nil
}

func tags(c *gin.Context, sk *store.Skill) error {
	all := []string{latestTag}
	for _, r := range sk.Releases {
		if r.Revoked == "" {
			all = append(all, strings.ReplaceAll(r.Version.String(), "+", "_"))
		}
	}
	all, err := page(c, all)
	if err == nil {
		c.JSON(http.StatusOK, gin.H{"name": skill.OCIName(sk.Name), "tags": all})
	}
	return err
}

func catalog(c *gin.Context, caller access.Caller) error {
	all := []string{}
	for _, name := range caller.Names() {
		all = append(all, skill.OCIName(name))
	}
	all, err := page(c, all)
	if err == nil {
		c.JSON(http.StatusOK, gin.H{"repositories": all})
	}
	return err
}

// page sorts items, returns the part that ?last= and ?n= ask for, and links to the next.
func page(c *gin.Context, items []string) ([]string, error) {
	n, err := number(c, "n", len(items))
	if err != nil {
		return nil, err
	}
	slices.Sort(items)
	start, found := slices.BinarySearch(items, c.Query("last"))
	if found {
		start++
	}
	if items = items[start:]; n >= len(items) {
		return items, nil
	}
	if n > 0 {
		c.Header("Link", fmt.Sprintf(`<%s?n=%d&last=%s>; rel="next"`, c.Request.URL.EscapedPath(), n, url.QueryEscape(items[n-1])))
	}
	return items[:n], nil
}

// number reads a query parameter that counts something.
func number(c *gin.Context, name string, fallback int) (int, error) {
	value := c.Query(name)
	if value == "" {
		return fallback, nil
	}
	n, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		return 0, fault.Invalid.New("%s is %.40q, which is not a count", name, value)
	}
	return int(n), nil
}
