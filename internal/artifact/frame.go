package artifact

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A frame is a whole artifact as one run of bytes, which is how it crosses
// the wire and lies in the cache:
//
//	head length (4 bytes, big-endian), layer length (4), head, layer
//
// The head is a list of fields, each a 4-byte length and its bytes: manifest,
// config, then the type, manifest and content of each referrer. An image index
// and its other blobs come last, in the shape of referrers whose type has no slash.

const (
	frameHeader   = 8
	frameIndex    = "index"
	framePlatform = "platform"
)

// MaxHeadBytes bounds an artifact's manifest, config and referrers together.
const MaxHeadBytes = 16 << 20

// AppendFrame appends the start of a frame, which layerSize bytes must follow.
func (h Head) AppendFrame(b []byte, layerSize int64) []byte {
	start := len(b)
	b = append(b, make([]byte, frameHeader)...)
	field := func(data []byte) { b = append(binary.BigEndian.AppendUint32(b, uint32(len(data))), data...) }
	field(h.Manifest)
	field(h.Config)
	for _, r := range h.Referrers {
		field([]byte(r.Type))
		field(r.Manifest)
		field(r.Content)
	}
	if len(h.Index) > 0 {
		field([]byte(frameIndex))
		field(h.Index)
		field(nil)
	}
	for _, blob := range h.Platforms {
		field([]byte(framePlatform))
		field(blob)
		field(nil)
	}
	binary.BigEndian.PutUint32(b[start:], uint32(len(b)-start-frameHeader))
	binary.BigEndian.PutUint32(b[start+4:], uint32(layerSize))
	return b
}

var errFrame = errors.New("not a well-formed artifact")

// ReadFrame reads the start of a frame, and leaves r at its layer.
func ReadFrame(r io.Reader) (h Head, layerSize int64, err error) {
	var header [frameHeader]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return Head{}, 0, err
	}
	headSize := binary.BigEndian.Uint32(header[:])
	layerSize = int64(binary.BigEndian.Uint32(header[4:]))
	if headSize > MaxHeadBytes || layerSize > MaxLayerBytes {
		return Head{}, 0, fmt.Errorf("%w, or over the limit of 64 MiB", errFrame)
	}
	rest := make([]byte, headSize)
	if _, err := io.ReadFull(r, rest); err != nil {
		return Head{}, 0, err
	}
	field := func() []byte {
		if len(rest) < 4 || int64(binary.BigEndian.Uint32(rest)) > int64(len(rest)-4) {
			rest, err = nil, errFrame
			return nil
		}
		end := 4 + binary.BigEndian.Uint32(rest)
		data := rest[4:end:end]
		rest = rest[end:]
		return data
	}
	h.Manifest, h.Config = field(), field()
	for len(rest) > 0 {
		switch r := (Referrer{Type: string(field()), Manifest: field(), Content: field()}); r.Type {
		case frameIndex:
			h.Index = r.Manifest
		case framePlatform:
			h.Platforms = append(h.Platforms, r.Manifest)
		default:
			h.Referrers = append(h.Referrers, r)
		}
	}
	if err != nil {
		return Head{}, 0, err
	}
	return h, layerSize, nil
}
