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
	layer, err := h.store.OpenLayer(ctx, r, store.Plain)
	if err != nil {
		return "", err
	}
	defer layer.Close()
	zw, folder, description := zip.NewWriter(w), "", shorten(info.Config.Description)
	if f == pluginForm {
		name := plainName(info.Config.Name)
		folder = "skills/" + name + "/"
		manifest, err := json.Marshal(plugin{Name: name, Version: r.Version.String(), Description: description})
		if err == nil {
			err = add(zw, ".claude-plugin/plugin.json", false, manifest)
		}
		if err != nil {
			return "", err
		}
	}
	var content bytes.Buffer
	err = artifact.ReadLayer(layer, r.Layer, info.Folder, func(file artifact.File, from io.Reader) error {
		content.Reset()
		if _, err := content.ReadFrom(from); err != nil {
			return err
		}
		return add(zw, folder+file.Path, file.Executable, content.Bytes())
	})
	if err != nil {
		return "", err
	}
	return description, zw.Close()
}

// add puts sizes before the content, where readers of a stream need them.
func add(zw *zip.Writer, path string, executable bool, content []byte) error {
	const utf8Names, zip20, firstDay = 0x800, 20, 1<<5 | 1
	header := &zip.FileHeader{
		Name: path, Flags: utf8Names, CreatorVersion: zip20, ReaderVersion: zip20, ModifiedDate: firstDay, // CreateRaw ignores Modified
		CRC32: crc32.ChecksumIEEE(content), CompressedSize64: uint64(len(content)), UncompressedSize64: uint64(len(content)),
	}
	if header.SetMode(0o644); executable {
		header.SetMode(0o755)
	}
	w, err := zw.CreateRaw(header)
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}
