package export

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"sync"

	"github.com/maypok86/otter/v2"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/registry/store"
)

// A form is a way to lay a skill out in a zip file. The index allows tar too,
// but the skills CLI misreads long paths in it.
type form int

const (
	skillForm  form = iota // SKILL.md at the top
	pluginForm             // .claude-plugin/plugin.json and skills/NAME/
)

type summaryKey struct {
	manifest artifact.Digest
	form     form
}

// A summary is what a list needs to know of an archive. Only this is kept:
// the archive is made again for each download, at the cost of a copy.
type summary struct {
	digest      artifact.Digest
	size        int64
	description string
}

type counter struct{ n *int64 }

func (c counter) Write(p []byte) (int, error) {
	*c.n += int64(len(p))
	return len(p), nil
}

func (h *Handler) summarize(ctx context.Context, r *store.Release, f form) (summary, error) {
	// Others may be waiting for the same load, so the first to leave must not end it.
	return h.summaries.Get(context.WithoutCancel(ctx), summaryKey{r.Digest, f},
		otter.LoaderFunc[summaryKey, summary](func(ctx context.Context, _ summaryKey) (s summary, err error) {
			sum := sha256.New()
			s.description, err = h.write(ctx, io.MultiWriter(sum, counter{&s.size}), r, f)
			s.digest = artifact.Sum(sum)
			return s, err
		}))
}

func isDamage(err error) bool {
	return errors.Is(err, store.ErrNoBlob) || fault.KindOf(err) == fault.Refused
}

// write writes a release's archive. With no times and no compression, it is
// the same on every replica and after every upgrade, as its digest must be.
func (h *Handler) write(ctx context.Context, w io.Writer, r *store.Release, f form) (description string, err error) {
	head, err := h.store.Head(ctx, r)
	if err != nil {
		return "", err
	}
	info, err := head.Parse()
	if err != nil {
		return "", err
	}
	files := func(visit func(artifact.File, io.Reader) error) error {
		layer, err := h.store.OpenLayer(ctx, r, store.Plain)
		if err != nil {
			return err
		}
		defer layer.Close()
		return artifact.ReadLayer(layer, r.Layer, info.Folder, visit)
	}
	zw, folder, description := zip.NewWriter(w), "", shorten(info.Config.Description)
	if f == pluginForm {
		name := plainName(info.Config.Name)
		folder = "skills/" + name + "/"
		manifest, err := json.Marshal(plugin{Name: name, Version: r.Version.String(), Description: description})
		if err == nil {
			err = addWhole(zw, artifact.File{Path: ".claude-plugin/plugin.json"}, manifest)
		}
		if err != nil {
			return "", err
		}
	}
	if err := addAll(zw, folder, files); err != nil {
		return "", err
	}
	return description, zw.Close()
}

// largeFile is the size from which a file is read twice rather than held: its checksum must come before it.
const largeFile = 1 << 20

func addAll(zw *zip.Writer, folder string, files artifact.Stream) error {
	checksums := sync.OnceValues(func() (map[string]uint32, error) {
		sums := map[string]uint32{}
		return sums, files(func(f artifact.File, content io.Reader) error {
			sum := crc32.NewIEEE()
			_, err := io.Copy(sum, content)
			sums[folder+f.Path] = sum.Sum32()
			return err
		})
	})
	var small bytes.Buffer
	return files(func(f artifact.File, content io.Reader) error {
		if f.Path = folder + f.Path; f.Size >= largeFile {
			sums, err := checksums()
			if err != nil {
				return err
			}
			return add(zw, f, sums[f.Path], content)
		}
		small.Reset()
		if _, err := small.ReadFrom(content); err != nil {
			return err
		}
		return addWhole(zw, f, small.Bytes())
	})
}

func addWhole(zw *zip.Writer, f artifact.File, content []byte) error {
	f.Size = int64(len(content))
	return add(zw, f, crc32.ChecksumIEEE(content), bytes.NewReader(content))
}

// add puts sizes before the content, where readers of a stream need them.
func add(zw *zip.Writer, f artifact.File, checksum uint32, content io.Reader) error {
	const utf8Names, zip20, firstDay = 0x800, 20, 1<<5 | 1
	header := &zip.FileHeader{
		Name: f.Path, Flags: utf8Names, CreatorVersion: zip20, ReaderVersion: zip20, ModifiedDate: firstDay, // CreateRaw ignores Modified
		CRC32: checksum, CompressedSize64: uint64(f.Size), UncompressedSize64: uint64(f.Size),
	}
	if header.SetMode(0o644); f.Executable {
		header.SetMode(0o755)
	}
	w, err := zw.CreateRaw(header)
	if err == nil {
		_, err = io.Copy(w, content)
	}
	return err
}
