// Package ocitest runs a real docker-registry on loopback for tests, and
// pushes skills to it as other tools pack them.
package ocitest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/bcrypt"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/rig"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

// The one account of a private registry.
const (
	User     = "reader"
	Password = "open-sesame"
)

// A Registry is a docker-registry process, which ends with the test.
type Registry struct {
	Host string
	Data string // its storage folder
	t    testing.TB
}

// Start starts a registry. A private one asks for User and Password.
func Start(t testing.TB, private bool) *Registry {
	t.Helper()
	testenv.Tool(t, "docker-registry")
	r := &Registry{Data: t.TempDir(), t: t}
	process := &rig.DockerRegistry{Data: r.Data}
	if private {
		hash, err := bcrypt.GenerateFromPassword([]byte(Password), bcrypt.MinCost)
		r.check(err)
		process.Htpasswd = filepath.Join(r.Data, "htpasswd")
		r.check(os.WriteFile(process.Htpasswd, []byte(User+":"+string(hash)+"\n"), 0o600))
	}
	r.check(process.Start())
	t.Cleanup(process.Kill)
	r.Host = process.Host
	return r
}

func (r *Registry) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Push pushes files in the Agent Skills format, really compressed, and returns the manifest.
func (r *Registry) Push(repository, tag string, config artifact.Config, files map[string]string) []byte {
	layer := r.blob(repository, artifact.LayerType, r.archive(config.Name, files))
	head := artifact.New(config, artifact.Origin{}, artifact.Layer{Digest: artifact.Digest(layer.Digest.String()), Size: layer.Size})
	r.blob(repository, artifact.ConfigType, head.Config)
	r.put(repository, tag, types.OCIManifestSchema1, head.Manifest)
	return head.Manifest
}

// PushToolHive pushes files in ToolHive's format, for two platforms, and returns the index.
func (r *Registry) PushToolHive(repository, tag string, config artifact.Config, files map[string]string) []byte {
	layer := r.blob(repository, types.OCILayer, r.archive("", files))
	layer.Annotations = map[string]string{"org.opencontainers.image.title": "skill.tar.gz"}
	labels := map[string]string{"dev.toolhive.skills.name": config.Name, "dev.toolhive.skills.version": config.Version}
	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, ArtifactType: "dev.toolhive.skills.v1", Annotations: labels}
	for _, arch := range []string{"amd64", "arm64"} {
		image, err := json.Marshal(v1.ConfigFile{Architecture: arch, OS: "linux", Config: v1.Config{Labels: labels}})
		r.check(err)
		manifest, err := json.Marshal(v1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, ArtifactType: index.ArtifactType,
			Config: r.blob(repository, types.OCIConfigJSON, image), Layers: []v1.Descriptor{layer}})
		r.check(err)
		r.put(repository, "", types.OCIManifestSchema1, manifest)
		d := artifact.Describe(types.OCIManifestSchema1, manifest)
		d.Platform = &v1.Platform{Architecture: arch, OS: "linux"}
		index.Manifests = append(index.Manifests, d)
	}
	raw, err := json.Marshal(index)
	r.check(err)
	r.put(repository, tag, types.OCIImageIndex, raw)
	return raw
}

// Attach pushes a referrer, and lists it under the fallback tag.
func (r *Registry) Attach(repository string, referrer artifact.Referrer) {
	r.blob(repository, "application/vnd.oci.empty.v1+json", []byte(artifact.EmptyConfig))
	r.blob(repository, types.MediaType(referrer.Type), referrer.Content)
	r.put(repository, "", types.OCIManifestSchema1, referrer.Manifest)
}

func (r *Registry) archive(folder string, files map[string]string) []byte {
	var b bytes.Buffer
	zw := gzip.NewWriter(&b)
	tw := tar.NewWriter(zw)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: path.Join(folder, file), Size: int64(len(files[file])), Mode: 0o644}
		if strings.HasSuffix(file, ".sh") {
			header.Mode = 0o755
		}
		r.check(tw.WriteHeader(header))
		_, err := tw.Write([]byte(files[file]))
		r.check(err)
	}
	r.check(tw.Close())
	r.check(zw.Close())
	return b.Bytes()
}

func (r *Registry) repository(repository string) name.Repository {
	repo, err := name.NewRepository(r.Host + "/" + repository)
	r.check(err)
	return repo
}

func login() remote.Option { return remote.WithAuth(&authn.Basic{Username: User, Password: Password}) }

func (r *Registry) blob(repository string, mediaType types.MediaType, content []byte) v1.Descriptor {
	r.check(remote.WriteLayer(r.repository(repository), static.NewLayer(content, mediaType), login()))
	return artifact.Describe(mediaType, content)
}

type document struct {
	mediaType types.MediaType
	raw       []byte
}

func (d document) RawManifest() ([]byte, error)        { return d.raw, nil }
func (d document) MediaType() (types.MediaType, error) { return d.mediaType, nil }

func (r *Registry) put(repository, tag string, mediaType types.MediaType, raw []byte) {
	var ref name.Reference = r.repository(repository).Tag(tag)
	if tag == "" {
		ref = r.repository(repository).Digest(string(artifact.DigestOf(raw)))
	}
	r.check(remote.Put(ref, document{mediaType, raw}, login()))
}
