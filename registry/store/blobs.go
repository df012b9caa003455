package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	"github.com/maypok86/otter/v2"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"

	"github.com/skillpkg/skillpkg/internal/artifact"
)

// An Encoding is one of the forms in which every layer is stored, and the
// folder of the blob store that holds it.
type Encoding string

// The encodings.
const (
	Plain Encoding = "sha256"
	Zstd  Encoding = "zstd"
)

var encodings = []Encoding{Plain, Zstd}

// Larger layers are streamed from the blob store each time.
const maxCachedLayer = 1 << 20

// ErrNoBlob says that the blob store has lost a layer.
var ErrNoBlob = errors.New("the layer is missing from the blob store")

type blobs struct {
	bucket *blob.Bucket
	dir    string // where the bucket is a local folder
	cache  *otter.Cache[blobKey, cachedBlob]
}

type blobKey struct {
	encoding Encoding
	digest   artifact.Digest
}

func (k blobKey) String() string { return string(k.encoding) + "/" + k.digest.Hex() }

type cachedBlob struct {
	data  []byte
	path  string
	stamp stamp
}

// A stamp tells that a local file was replaced, as when a damaged one is restored.
type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	if path == "" {
		return stamp{}
	}
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

func openFolder(dir string) (*blobs, error) {
	for _, e := range encodings {
		if err := os.MkdirAll(filepath.Join(dir, string(e)), 0o700); err != nil {
			return nil, err
		}
	}
	bucket, err := fileblob.OpenBucket(dir, &fileblob.Options{NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
	if err != nil {
		return nil, err
	}
	return &blobs{bucket, dir, newLayerCache()}, nil
}

func newLayerCache() *otter.Cache[blobKey, cachedBlob] {
	return weighted[blobKey](layerCacheBytes, func(b cachedBlob) int { return len(b.data) })
}

// path returns a blob's local file, or "" if the bucket is not local.
func (b *blobs) path(key blobKey) string {
	if b.dir == "" {
		return ""
	}
	return filepath.Join(b.dir, filepath.FromSlash(key.String()))
}

// A Blob is an open layer. Close it.
type Blob struct {
	io.ReadSeeker
	Size int64
}

// WriteTo writes the rest of the blob, without a copy if it is in memory.
func (b Blob) WriteTo(w io.Writer) (int64, error) { return io.Copy(w, b.ReadSeeker) }

// Close releases the blob.
func (b Blob) Close() error {
	if c, ok := b.ReadSeeker.(io.Closer); ok {
		return c.Close()
	}
	return nil
}

// InMemory returns data as a Blob.
func InMemory(data []byte) Blob { return Blob{bytes.NewReader(data), int64(len(data))} }

// OpenLayer opens a release's layer.
func (s *Store) OpenLayer(ctx context.Context, r *Release, encoding Encoding) (Blob, error) {
	return s.blobs.open(ctx, blobKey{encoding, r.Layer}, maxCachedLayer)
}

// open keeps in memory a blob of up to keep bytes.
func (b *blobs) open(ctx context.Context, key blobKey, keep int64) (Blob, error) {
	if cached, ok := b.cache.GetIfPresent(key); ok && stampOf(cached.path) == cached.stamp {
		return InMemory(cached.data), nil
	}
	if !key.digest.Valid() {
		return Blob{}, ErrNoBlob
	}
	cached := cachedBlob{path: b.path(key)}
	cached.stamp = stampOf(cached.path)
	reader, err := b.bucket.NewReader(ctx, key.String(), nil)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return Blob{}, ErrNoBlob
	} else if err != nil {
		return Blob{}, err
	}
	if reader.Size() > keep {
		return Blob{reader, reader.Size()}, nil
	}
	defer reader.Close()
	cached.data = make([]byte, reader.Size())
	if _, err := io.ReadFull(reader, cached.data); err != nil {
		return Blob{}, err
	}
	b.cache.Set(key, cached)
	return InMemory(cached.data), nil
}

func layerOptions() *blob.WriterOptions {
	return &blob.WriterOptions{ContentType: "application/octet-stream"}
}

// PutLayer stores a layer in both encodings. It becomes durable, and known
// to HasLayer, with the Publish that lists it.
func (s *Store) PutLayer(ctx context.Context, digest artifact.Digest, layer []byte) error {
	var plain errgroup.Group
	plain.Go(func() error { return s.blobs.put(ctx, blobKey{Plain, digest}, layer) })
	compressed, err := compress(layer)
	if err == nil {
		err = s.blobs.put(ctx, blobKey{Zstd, digest}, compressed)
	}
	return cmp.Or(plain.Wait(), err)
}

// put writes a new local file in place, at half the cost of the bucket's way
// through a temporary one: nothing reads it before a Publish lists it. A file
// that is there may be in use, or a crash's leftover, so the bucket replaces it whole.
func (b *blobs) put(ctx context.Context, key blobKey, data []byte) error {
	if path := b.path(key); path != "" {
		if f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			_, err = f.Write(data)
			return cmp.Or(err, f.Close())
		}
	}
	return b.bucket.Upload(ctx, key.String(), bytes.NewReader(data), layerOptions())
}

// StreamLayer is PutLayer for a layer that is too large to hold. If write fails, nothing is stored.
func (s *Store) StreamLayer(ctx context.Context, digest artifact.Digest, write func(io.Writer) error) error {
	return s.blobs.stream(ctx, blobKey{Zstd, digest}, func(compressed io.Writer) error {
		encoder, err := newCompressor(compressed, zstd.SpeedFastest)
		if err != nil {
			return err
		}
		err = s.blobs.stream(ctx, blobKey{Plain, digest}, func(plain io.Writer) error { return write(io.MultiWriter(plain, encoder)) })
		return cmp.Or(err, encoder.Close())
	})
}

func (b *blobs) stream(ctx context.Context, key blobKey, write func(io.Writer) error) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	w, err := b.bucket.NewWriter(ctx, key.String(), layerOptions())
	if err != nil {
		return err
	}
	if err = write(w); err != nil {
		abandon()
	}
	return cmp.Or(err, w.Close())
}

// flush makes these layers survive a power cut.
func (b *blobs) flush(layers []Content) error {
	if b.dir == "" || len(layers) == 0 {
		return nil
	}
	const few = 8
	if len(layers) > few {
		if err := syncFileSystem(b.dir); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	for _, e := range encodings {
		for _, layer := range layers {
			if err := syncFile(b.path(blobKey{e, layer.Digest}), os.O_RDWR); err != nil {
				return err
			}
		}
		// Windows has no way to sync a folder.
		if err := syncFile(filepath.Join(b.dir, string(e)), os.O_RDONLY); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func syncFile(path string, flag int) error {
	f, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
