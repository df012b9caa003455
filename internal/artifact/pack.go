package artifact

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
)

// A File is one regular file of a skill.
type File struct {
	Path       string // slash-separated, below the skill's folder
	Executable bool
	Size       int64
	Open       func() (io.ReadCloser, error)
}

// NewFile returns a file whose content is in memory.
func NewFile(path string, executable bool, content []byte) File {
	return File{path, executable, int64(len(content)), func() (io.ReadCloser, error) { return Hold(content), nil }}
}

// Read returns the file's whole content, which the caller must not change.
func (f File) Read() ([]byte, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	content, err := Load(r, f.Size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return content, nil
}

// A Layer identifies a skill's packed files.
type Layer struct {
	Digest Digest
	Size   int64
}

// WriteLayer packs files below the folder name (the skill's name without its
// namespace). The bytes depend on nothing but name, paths, executable bits
// and contents, and must never change: lockfiles hold their digest.
func WriteLayer(w io.Writer, name string, files []File) (Layer, error) {
	files = slices.Clone(files)
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	if err := CheckFiles(files); err != nil {
		return Layer{}, err
	}
	buffers := packBuffers.Get().(*packBuffer)
	defer packBuffers.Put(buffers)
	sum := sha256.New()
	zw := &storedGzip{w: io.MultiWriter(w, sum), block: buffers.block[:blockHeader]}
	tw := tar.NewWriter(zw)
	for f := range readAhead(files) {
		if err := writeFile(tw, name, f, buffers.copy[:]); err != nil {
			return Layer{}, fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	if err := tw.Close(); err != nil {
		return Layer{}, err
	}
	if err := zw.close(); err != nil {
		return Layer{}, err
	}
	return Layer{Sum(sum), zw.written}, nil
}

// LayerBound returns a size that the layer of these files stays within.
func LayerBound(files []File) int64 {
	const fileOverhead = 4096 // its headers with the longest path, and padding
	size := int64(fileOverhead)
	for _, f := range files {
		size += f.Size + fileOverhead
	}
	return size + size/math.MaxUint16*blockHeader
}

func writeFile(tw *tar.Writer, folder string, f File, buffer []byte) error {
	header := tar.Header{Typeflag: tar.TypeReg, Name: folder + "/" + f.Path, Size: f.Size, Mode: 0o644}
	if f.Executable {
		header.Mode = 0o755
	}
	if err := tw.WriteHeader(&header); err != nil {
		return err
	}
	r, err := f.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	// The wrapper hides WriterTo, which would allocate a buffer for each file.
	if _, err := io.CopyBuffer(tw, struct{ io.Reader }{r}, buffer); err != nil {
		return err
	}
	return tw.Flush()
}

const blockHeader = 5

type packBuffer struct {
	block [blockHeader + math.MaxUint16]byte
	copy  [32 << 10]byte
}

var packBuffers = sync.Pool{New: func() any { return new(packBuffer) }}

// storedGzip writes gzip (RFC 1952) in full stored blocks. It is ours because
// compress/flate changes its output between Go releases, at every level.
type storedGzip struct {
	w       io.Writer
	block   []byte // room for the block's header, then its data
	crc     uint32
	size    uint32
	written int64
}

func (z *storedGzip) Write(p []byte) (int, error) {
	z.crc = crc32.Update(z.crc, crc32.IEEETable, p)
	z.size += uint32(len(p))
	for rest := p; len(rest) > 0; {
		if len(z.block) == cap(z.block) {
			if err := z.flush(0); err != nil {
				return 0, err
			}
		}
		n := min(len(rest), cap(z.block)-len(z.block))
		z.block, rest = append(z.block, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

func (z *storedGzip) flush(final byte) error {
	if z.written == 0 {
		// Deflate, no flags, no time, unknown system.
		if err := z.emit([]byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255}); err != nil {
			return err
		}
	}
	n := uint16(len(z.block) - blockHeader)
	z.block[0] = final
	binary.LittleEndian.PutUint16(z.block[1:], n)
	binary.LittleEndian.PutUint16(z.block[3:], ^n)
	err := z.emit(z.block)
	z.block = z.block[:blockHeader]
	return err
}

func (z *storedGzip) close() error {
	if err := z.flush(1); err != nil {
		return err
	}
	return z.emit(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, z.crc), z.size))
}

func (z *storedGzip) emit(p []byte) error {
	n, err := z.w.Write(p)
	z.written += int64(n)
	return err
}
