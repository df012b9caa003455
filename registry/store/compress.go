package store

import (
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/skillpkg/skillpkg/internal/api"
)

// From largeLayer bytes on, compressing is most of indexing. There the fastest
// level takes a third less time than the default, for a twentieth more bytes.
const largeLayer = 1 << 20

func newCompressor(w io.Writer, level zstd.EncoderLevel) (*zstd.Encoder, error) {
	// The layer's digest is checked after decompression, so a checksum adds nothing.
	return zstd.NewWriter(w, zstd.WithEncoderLevel(level), zstd.WithWindowSize(api.ZstdWindow), zstd.WithEncoderCRC(false), zstd.WithSingleSegment(false))
}

var (
	forSmall = sync.OnceValues(func() (*zstd.Encoder, error) { return newCompressor(nil, zstd.SpeedDefault) })
	forLarge = sync.OnceValues(func() (*zstd.Encoder, error) { return newCompressor(nil, zstd.SpeedFastest) })
)

func compress(layer []byte) ([]byte, error) {
	shared := forSmall
	if len(layer) >= largeLayer {
		shared = forLarge
	}
	encoder, err := shared()
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(layer, make([]byte, 0, len(layer)/2)), nil
}
