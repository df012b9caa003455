// Package layout is the vendor folder: a standard OCI image layout that holds
// a project's artifacts with their signatures.
package layout

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// DirName is the vendor folder's name in a project.
const DirName = "skillpkg-vendor"

const (
	indexFile = "index.json"

	annotationRef = "org.opencontainers.image.ref.name"
	// annotationKey marks an artifact and its referrers with the key that finds them.
	annotationKey = "dev.skillpkg.key"
)

// A Layout is a vendor folder, open for reading.
type Layout struct {
	dir   string
	byKey map[artifact.Digest][]v1.Descriptor // the artifact, then its referrers
}

// Exists reports whether there is a vendor folder at dir.
func Exists(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, indexFile))
	return err == nil
}

// Open reads the index of the vendor folder at dir.
func Open(dir string) (*Layout, error) {
	data, err := os.ReadFile(filepath.Join(dir, indexFile))
	if err != nil {
		return nil, err
	}
	var index v1.IndexManifest
	if err := json.Unmarshal(data, &index); err != nil {
		return nil, fault.Refused.New("%s/%s is damaged: %w", DirName, indexFile, err)
	}
	l := &Layout{dir, map[artifact.Digest][]v1.Descriptor{}}
	for _, d := range index.Manifests {
		key := artifact.Digest(d.Annotations[annotationKey])
		l.byKey[key] = append(l.byKey[key], d)
	}
	return l, nil
}

// Has reports whether the index lists an artifact under key.
func (l *Layout) Has(key artifact.Digest) bool { return len(l.byKey[key]) > 0 }

// Get opens the artifact under key. Whatever is missing or changed is a fault.Refused.
func (l *Layout) Get(key artifact.Digest) (*artifact.Copy, error) {
	c, err := l.get(key)
	if err != nil {
		return nil, fault.Refused.New("%w", err)
	}
	return c, nil
}

func (l *Layout) get(key artifact.Digest) (*artifact.Copy, error) {
	if !l.Has(key) {
		return nil, errors.New("it is not in the index")
	}
	var c artifact.Copy
	var layer v1.Descriptor
	for i, d := range l.byKey[key] {
		raw, err := l.read(d)
		if err != nil {
			return nil, err
		}
		if i == 0 && d.MediaType.IsIndex() {
			c.Index = raw
			if raw, c.Platforms, err = artifact.FollowIndex(raw, l.read); err != nil {
				return nil, err
			}
		}
		var m v1.Manifest
		if err := json.Unmarshal(raw, &m); err != nil || len(m.Layers) != 1 {
			return nil, fmt.Errorf("%s is no manifest of one layer", d.Digest)
		}
		config, err := l.read(m.Config)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			c.Manifest, c.Config, layer = raw, config, m.Layers[0]
			continue
		}
		content, err := l.read(m.Layers[0])
		if err != nil {
			return nil, err
		}
		c.Referrers = append(c.Referrers, artifact.Referrer{Type: string(m.Layers[0].MediaType), Manifest: raw, Content: content})
	}
	f, err := l.open(layer)
	if err != nil {
		return nil, err
	}
	c.Layer, c.Closer = io.NewSectionReader(f, 0, layer.Size), f
	return &c, nil
}

func (l *Layout) open(d v1.Descriptor) (*os.File, error) {
	name := blobPath(l.dir, d.Digest.Hex)
	switch info, err := os.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("blob %.12s is missing", d.Digest.Hex)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() != d.Size:
		return nil, fmt.Errorf("blob %.12s has been changed", d.Digest.Hex)
	}
	return os.Open(name)
}

func (l *Layout) read(d v1.Descriptor) ([]byte, error) {
	f, err := l.open(d)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, artifact.MaxHeadBytes))
	if err == nil && artifact.DigestOf(data).Hash() != d.Digest {
		err = fmt.Errorf("blob %.12s has been changed", d.Digest.Hex)
	}
	return data, err
}

func blobPath(dir, hex string) string { return filepath.Join(dir, "blobs", "sha256", hex) }
