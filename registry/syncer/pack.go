package syncer

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/skillpkg/skillpkg/index"
	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/parallel"
	"github.com/skillpkg/skillpkg/registry/store"
)

const (
	maxHeldLayer  = 16 << 20
	streamingCost = 32 << 20 // the buffers of the compressor and of two uploads
)

// A packer makes each distinct layer of a walk once.
type packer struct {
	store  *store.Store
	layers map[layerKey]artifact.Layer
	memory *semaphore.Weighted // bytes of the layers being packed
}

type layerKey struct{ name, files string }

func keyOf(r index.Release) layerKey { return layerKey{r.Skill.Name, r.Package.Key} }

func newPacker(s *store.Store) *packer {
	return &packer{s, map[layerKey]artifact.Layer{}, semaphore.NewWeighted(artifact.MaxLayerBytes)}
}

// layerOf returns the layer of a release that pack has had.
func (p *packer) layerOf(r index.Release) artifact.Layer { return p.layers[keyOf(r)] }

// pack makes the layers of one tag's releases, and returns those that the store
// lacked. They are compressed and stored in writes, while git is read on.
func (p *packer) pack(ctx context.Context, releases []index.Release, writes *errgroup.Group) ([]store.Content, error) {
	var todo []index.Release
	for _, r := range releases {
		if _, done := p.layers[keyOf(r)]; !done {
			todo = append(todo, r)
		}
	}
	layers, contents := make([]artifact.Layer, len(todo)), make([]store.Content, len(todo))
	err := parallel.Each(ctx, len(todo), func(i int) (err error) {
		if layers[i], contents[i], err = p.packOne(ctx, todo[i], writes); err != nil {
			return fmt.Errorf("%s@%s: %w", todo[i].Name, todo[i].Version, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, r := range todo {
		p.layers[keyOf(r)] = layers[i]
	}
	return slices.DeleteFunc(contents, func(c store.Content) bool { return c.Digest == "" }), nil
}

// packOne returns no content for a layer that is stored already.
func (p *packer) packOne(ctx context.Context, r index.Release, writes *errgroup.Group) (layer artifact.Layer, none store.Content, err error) {
	content := store.Content{Category: r.Skill.Config.Category, Keywords: r.Skill.Config.Keywords}
	files := slices.Clone(r.Package.Files)
	size := int64(2048)
	for i, f := range files {
		size += f.Size + f.Size>>13 + 1024 // with the headers of gzip and tar
		content.Files = append(content.Files, api.File{Path: f.Path, Size: f.Size, Executable: f.Executable})
		if f.Path == artifact.DocName {
			if content.Doc, err = f.Read(); err != nil {
				return layer, none, err
			}
			files[i] = artifact.NewFile(f.Path, f.Executable, content.Doc)
		}
	}
	// A large layer is not kept: it is packed once for its digest and, if that is new, again into the store.
	packed, large := new(bytes.Buffer), size > maxHeldLayer
	var into io.Writer = packed
	if large {
		size, into = streamingCost, io.Discard
	}
	if err := p.memory.Acquire(ctx, size); err != nil {
		return layer, none, err
	}
	defer func() {
		if content.Digest == "" {
			p.memory.Release(size)
		}
	}()
	if !large {
		*packed = *bytes.NewBuffer(make([]byte, 0, size)) // Grow would touch every page, to clear it
	}
	if layer, err = artifact.WriteLayer(into, r.Skill.Name, files); err != nil {
		return layer, none, err
	}
	if stored, err := p.store.HasLayer(ctx, layer.Digest); stored || err != nil {
		return layer, none, err
	}
	content.Digest = layer.Digest
	writes.Go(func() error {
		defer p.memory.Release(size)
		if !large {
			return p.store.PutLayer(ctx, content.Digest, packed.Bytes())
		}
		return p.store.StreamLayer(ctx, content.Digest, func(w io.Writer) error {
			again, err := artifact.WriteLayer(w, r.Skill.Name, files)
			if err == nil && again.Digest != content.Digest {
				err = fmt.Errorf("%s@%s: its files changed while they were read", r.Name, r.Version)
			}
			return err
		})
	})
	return layer, content, nil
}
