package layout

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// Files is where a Writer's files go; they show only when the caller commits them.
type Files interface {
	WriteFile(path string, content io.Reader) error
}

// A Writer brings a vendor folder in step with a lockfile. It writes only
// what differs. Add is safe for concurrent use.
type Writer struct {
	dir   string
	files Files

	mu    sync.Mutex
	byKey map[artifact.Digest][]v1.Descriptor
	blobs map[string]bool
}

// NewWriter returns a writer for the vendor folder at dir, which need not exist.
func NewWriter(dir string, files Files) *Writer {
	return &Writer{dir: dir, files: files, byKey: map[artifact.Digest][]v1.Descriptor{}, blobs: map[string]bool{}}
}

// Add puts a verified artifact in the folder, under key.
func (w *Writer) Add(key artifact.Digest, name, version string, layer artifact.Digest, c *artifact.Copy) error {
	main := artifact.Describe(types.OCIManifestSchema1, c.Manifest)
	main.ArtifactType = artifact.Type
	blobs := [][]byte{c.Manifest, c.Config}
	if len(c.Index) > 0 {
		main = artifact.Describe(types.OCIImageIndex, c.Index)
		blobs = append(append(blobs, c.Index), c.Platforms...)
	}
	// OCI tools split "folder:tag" at a colon and allow no slash in a tag.
	tag := strings.NewReplacer("/", ".", "+", "_").Replace(skill.OCIName(name) + "-" + version)
	main.Annotations = map[string]string{annotationRef: tag, annotationKey: string(key)}
	var referrers []v1.Descriptor
	for _, r := range c.Referrers {
		var m v1.Manifest
		err := json.Unmarshal(r.Manifest, &m)
		if err != nil || len(m.Layers) != 1 || m.Layers[0].Digest != artifact.DigestOf(r.Content).Hash() ||
			m.Config.Digest != artifact.DigestOf([]byte(artifact.EmptyConfig)).Hash() {
			return fault.Refused.New("the manifest of one of its signatures is damaged")
		}
		d := artifact.Describe(types.OCIManifestSchema1, r.Manifest)
		d.ArtifactType, d.Annotations = r.Type, map[string]string{annotationKey: string(key)}
		referrers = append(referrers, d)
		blobs = append(blobs, r.Manifest, r.Content, []byte(artifact.EmptyConfig))
	}
	slices.SortFunc(referrers, func(a, b v1.Descriptor) int { return strings.Compare(a.Digest.Hex, b.Digest.Hex) })
	for _, blob := range blobs {
		if err := w.addBlob(artifact.DigestOf(blob), bytes.NewReader(blob)); err != nil {
			return err
		}
	}
	w.mu.Lock()
	w.byKey[key] = append([]v1.Descriptor{main}, referrers...)
	w.mu.Unlock()
	return w.addBlob(layer, c.OpenLayer())
}

func (w *Writer) addBlob(digest artifact.Digest, content io.Reader) error {
	w.mu.Lock()
	seen := w.blobs[digest.Hex()]
	w.blobs[digest.Hex()] = true
	w.mu.Unlock()
	if seen {
		return nil
	}
	return w.put(blobPath(w.dir, digest.Hex()), digest, content)
}

func (w *Writer) put(path string, digest artifact.Digest, content io.Reader) error {
	if f, err := os.Open(path); err == nil {
		sum := sha256.New()
		_, err = io.Copy(sum, io.LimitReader(f, artifact.MaxLayerBytes+1))
		if f.Close(); err == nil && artifact.Sum(sum) == digest {
			return nil
		}
	}
	return w.files.WriteFile(path, content)
}

// Finish writes the index, after the blobs that it names.
func (w *Writer) Finish() error {
	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{}}
	for _, descriptors := range slices.SortedFunc(maps.Values(w.byKey), func(a, b []v1.Descriptor) int {
		return strings.Compare(a[0].Annotations[annotationRef], b[0].Annotations[annotationRef])
	}) {
		index.Manifests = append(index.Manifests, descriptors...)
	}
	indexJSON, err := json.MarshalIndent(index, "", "  ")
	if err != nil {
		return err
	}
	for _, file := range [][2]string{
		{"oci-layout", `{"imageLayoutVersion":"1.0.0"}`},
		{".gitattributes", "# Changed line ends would break the digests.\n* -text"},
		{indexFile, string(indexJSON)},
	} {
		content := []byte(file[1] + "\n")
		if err := w.put(filepath.Join(w.dir, file[0]), artifact.DigestOf(content), bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return nil
}

// Prune deletes the blobs that the committed index no longer names.
func (w *Writer) Prune() error {
	// Through a root, since a cloned project could link "blobs" to anywhere.
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	entries, _ := os.ReadDir(blobPath(w.dir, "")) // a project with no skills has no blobs
	for _, e := range entries {
		if !w.blobs[e.Name()] && artifact.Digest("sha256:"+e.Name()).Valid() {
			err = errors.Join(err, root.Remove(blobPath(".", e.Name())))
		}
	}
	if err != nil {
		return fmt.Errorf("tidying %s: %w", DirName, err)
	}
	return nil
}
