package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zstd"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// Keys returns the keys that the registry says it signs with.
func (c *Client) Keys(ctx context.Context) ([]string, error) {
	var answer api.Registry
	if err := c.Call(ctx, http.MethodGet, api.RegistryPath, nil, &answer); err != nil {
		return nil, err
	}
	if len(answer.Keys) == 0 {
		return nil, fmt.Errorf("registry %s: %w", c.URL, nonsense(errors.New("it names no key")))
	}
	return answer.Keys, nil
}

// Versions returns the versions of the named skills and of all that they may need,
// with the notices of their namespaces and of any others given.
func (c *Client) Versions(ctx context.Context, names []string, namespaces ...string) (*api.Versions, error) {
	var answer api.Versions
	return &answer, c.retry(ctx, func() error {
		return c.exchange(ctx, http.MethodPost, api.VersionsPath, api.VersionsRequest{Names: names, Namespaces: namespaces}, func(res *http.Response) error {
			answer = api.Versions{}
			// Unlike other answers, this one may have tens of megabytes, so it is read as it comes.
			err := json.UnmarshalRead(bufio.NewReaderSize(io.LimitReader(res.Body, maxAnswer), 64<<10), &answer)
			for i := 0; err == nil && i < len(answer.Skills); i++ {
				err = answer.Skills[i].Check()
			}
			if err != nil {
				return broken(err)
			}
			return nil
		})
	})
}

// Artifacts downloads refs in one request, and calls receive with each in
// turn. If the stream breaks, it asks again for those that receive has not
// yet returned nil for.
func (c *Client) Artifacts(ctx context.Context, refs []api.Ref, receive func(i int, head artifact.Head, layer io.Reader) error) error {
	var decoder *zstd.Decoder
	defer func() {
		if decoder != nil {
			decoder.Close()
		}
	}()
	next := 0
	readRecord := func(r *bufio.Reader) error {
		kind, err := r.ReadByte()
		switch {
		case err != nil:
			return broken(err)
		case api.Record(kind) == api.Missing:
			return c.HintToken(fault.NotFound.New("it has no %s with digest %s", refs[next].Name, refs[next].Digest.Short()))
		case api.Record(kind) != api.Plain && api.Record(kind) != api.Zstd:
			return nonsense(fmt.Errorf("unknown record %q", kind))
		}
		head, size, err := artifact.ReadFrame(r)
		if err != nil {
			return broken(err)
		}
		layer := &exactReader{r, size}
		if api.Record(kind) == api.Plain {
			return receive(next, head, layer)
		}
		if decoder == nil {
			if decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(api.ZstdWindow)); err != nil {
				return err
			}
		}
		if err := decoder.Reset(layer); err != nil {
			return err
		}
		return receive(next, head, unzstd{io.LimitReader(decoder, artifact.MaxLayerBytes), refs[next].Name})
	}
	return c.retry(ctx, func() error {
		request := api.ArtifactsRequest{Artifacts: refs[next:], Compressed: c.Compress}
		return c.exchange(ctx, http.MethodPost, api.ArtifactsPath, request, func(res *http.Response) error {
			if got := res.Header.Get("Content-Type"); got != api.StreamType {
				return nonsense(fmt.Errorf("content of type %q", got))
			}
			for r := bufio.NewReaderSize(res.Body, 128<<10); next < len(refs); next++ {
				if err := readRecord(r); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

var errCutShort = passing{errors.New("its answer was cut short")}

func broken(err error) error {
	switch {
	case IsUnreachable(err):
		return err
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort
	}
	return nonsense(err)
}

// An exactReader reads left bytes, and takes fewer for a broken stream.
type exactReader struct {
	r    io.Reader
	left int64
}

func (e *exactReader) Read(p []byte) (int, error) {
	if e.left == 0 {
		return 0, io.EOF
	}
	n, err := e.r.Read(p[:min(int64(len(p)), e.left)])
	if e.left -= int64(n); err != nil && e.left > 0 {
		return n, broken(err)
	}
	return n, nil
}

// unzstd reports a layer that arrived whole but does not decompress as
// changed bytes, just as a wrong digest would be.
type unzstd struct {
	r    io.Reader
	name string
}

func (u unzstd) Read(p []byte) (int, error) {
	n, err := u.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && !IsUnreachable(err) {
		err = fault.Refused.New("%s: its files are damaged: %w", u.name, err)
	}
	return n, err
}
