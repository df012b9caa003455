package artifact

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// MaxLayerBytes bounds a layer, packed or not: the files, and for each its
// tar headers and padding.
const MaxLayerBytes = MaxBytes + MaxFiles*4096

type unpacker struct {
	input *bufio.Reader
	gzip  gzip.Reader
}

var unpackers = sync.Pool{New: func() any { return &unpacker{input: bufio.NewReaderSize(nil, 64<<10)} }}

// ReadLayer streams the files below folder ("" for the archive's top) to
// visit; each File has no Open, and its content is valid during the call. The
// digest is known only at the end, so nothing that visit saw may be used
// unless ReadLayer returns nil. A layer that is not the wanted one, or that
// breaks the path rule or a limit, is a fault.Refused.
func ReadLayer(r io.Reader, want Digest, folder string, visit func(f File, content io.Reader) error) error {
	u := unpackers.Get().(*unpacker)
	defer unpackers.Put(u)
	sum := sha256.New()
	u.input.Reset(io.TeeReader(io.LimitReader(r, MaxLayerBytes+1), sum))
	var visitErr error
	err := u.walk(folder, func(f File, content io.Reader) error {
		visitErr = visit(f, content)
		return visitErr
	})
	// Changed bytes explain any other error better than its own words do.
	if _, err := io.Copy(io.Discard, u.input); err != nil {
		return err
	}
	switch got := Sum(sum); {
	case got != want:
		return fault.Refused.New("the files' digest is %s, not %s", got.Short(), want.Short())
	case visitErr != nil:
		return visitErr
	case err != nil:
		return fault.Refused.New("bad archive: %w", err)
	}
	return nil
}

func (u *unpacker) walk(folder string, visit func(File, io.Reader) error) error {
	if err := u.gzip.Reset(u.input); err != nil {
		return err
	}
	if folder != "" {
		folder += "/"
	}
	// Entries that are not files count against this bound too.
	unpacked := &io.LimitedReader{R: &u.gzip, N: MaxLayerBytes}
	tr := tar.NewReader(unpacked)
	var r rule
	for {
		h, err := tr.Next()
		switch {
		case unpacked.N == 0:
			return errors.New("it unpacks to over the limit of 64 MiB")
		case errors.Is(err, io.EOF):
			return r.finish()
		case err != nil:
			return err
		case h.Typeflag == tar.TypeDir || h.Typeflag == tar.TypeXGlobalHeader:
			continue
		case h.Typeflag != tar.TypeReg:
			return fmt.Errorf("path %.200q is a link or device, not a regular file", h.Name)
		}
		path, ok := strings.CutPrefix(strings.TrimPrefix(h.Name, "./"), folder)
		if !ok {
			return fmt.Errorf("path %.200q is outside the skill's folder %q", h.Name, folder)
		}
		if err := r.admit(path, h.Size); err != nil {
			return err
		}
		if err := visit(File{Path: path, Executable: h.Mode&0o111 != 0, Size: h.Size}, tr); err != nil {
			return err
		}
	}
}

// LoadLayer is ReadLayer into memory.
func LoadLayer(r io.Reader, want Digest, folder string) ([]File, error) {
	layer := Stream(func(visit func(File, io.Reader) error) error { return ReadLayer(r, want, folder, visit) })
	return layer.List(func(string) bool { return true })
}
