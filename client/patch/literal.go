package patch

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

// A literal is a binary file's whole content in a patch: compressed, then in
// lines of base 85 that each start with a letter for their number of bytes.
// The library holds several copies of one, so it is written and read here.
const (
	binaryMarker = "GIT binary patch\n"
	lineBytes    = 52
	lengths      = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	digits       = "0123456789" + lengths + "!#$%&()*+-;<=>?@^_`{|}~"
)

// digitValues are one too high, which leaves zero for what is no digit.
var digitValues = sync.OnceValue(func() *[256]byte {
	var values [256]byte
	for i, c := range []byte(digits) {
		values[c] = byte(i + 1)
	}
	return &values
})

// appendLine encodes from one byte to lineBytes.
func appendLine(out, data []byte) []byte {
	out = append(out, lengths[len(data)-1])
	for len(data) > 0 {
		var group [4]byte
		data = data[copy(group[:], data):]
		v := binary.BigEndian.Uint32(group[:])
		out = append(out, digits[v/(85*85*85*85)], digits[v/(85*85*85)%85], digits[v/(85*85)%85], digits[v/85%85], digits[v%85])
	}
	return append(out, '\n')
}

// decodeLine decodes the line that text starts with into room, and returns no
// data if that is no line of a literal.
func decodeLine(room, text []byte) (data, rest []byte) {
	line, rest, _ := bytes.Cut(text, []byte("\n"))
	if len(line) == 0 {
		return nil, text
	}
	size, values := bytes.IndexByte([]byte(lengths), line[0])+1, digitValues()
	if size == 0 || len(line) != 1+(size+3)/4*5 {
		return nil, text
	}
	data = room[:0]
	for line = line[1:]; len(line) > 0; line = line[5:] {
		var v uint32
		for _, c := range line[:5] {
			if values[c] == 0 {
				return nil, text
			}
			v = 85*v + uint32(values[c]-1)
		}
		data = binary.BigEndian.AppendUint32(data, v)
	}
	return data[:size], rest
}

func writeLiteral(out *bytes.Buffer, size int, content io.Reader) error {
	fmt.Fprintf(out, binaryMarker+"literal %d\n", size)
	lines := &lineWriter{out: out}
	packer := zlib.NewWriter(lines)
	n, err := io.Copy(packer, content)
	if err == nil && n != int64(size) {
		err = errEditedMeanwhile
	}
	err = cmp.Or(err, packer.Close())
	lines.flush()
	out.WriteByte('\n')
	return err
}

type lineWriter struct {
	out  *bytes.Buffer
	line [lineBytes]byte
	used int
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := copy(w.line[w.used:], rest)
		if rest, w.used = rest[n:], w.used+n; w.used == lineBytes {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if w.used > 0 {
		w.out.Write(appendLine(w.out.AvailableBuffer(), w.line[:w.used]))
		w.used = 0
	}
}

// A lineReader decodes the lines that text starts with.
type lineReader struct {
	text, data []byte
	room       [lineBytes]byte
}

func (r *lineReader) Read(p []byte) (int, error) {
	if len(r.data) == 0 {
		if r.data, r.text = decodeLine(r.room[:], r.text); r.data == nil {
			return 0, io.EOF
		}
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}

// outline returns a patch for the parser, with the same line numbers, in which
// each literal holds only its offset in data. Faulty lines stay, to be reported.
func outline(data []byte) []byte {
	out := make([]byte, 0, len(data)/8)
	var previous []byte
	var room [lineBytes]byte
	for rest := data; len(rest) > 0; {
		line := rest[:bytes.IndexByte(rest, '\n')+1] // Parse has ended the last one
		out, rest = append(out, line...), rest[len(line):]
		if string(previous) == binaryMarker && bytes.HasPrefix(line, []byte("literal ")) {
			stub := binary.AppendUvarint(nil, uint64(len(data)-len(rest))) //nolint:gosec // not negative
			for decoded, after := decodeLine(room[:], rest); decoded != nil; decoded, after = decodeLine(room[:], rest) {
				out, stub, rest = appendLine(out, stub), stub[:1], after
			}
		}
		previous = line
	}
	return out
}

// openLiteral reads a literal of data, given what the parser found in its outline.
func openLiteral(data, found []byte) (io.ReadCloser, error) {
	offset, n := binary.Uvarint(found)
	if n <= 0 || offset > uint64(len(data)) {
		return nil, errors.New("the binary file's content is missing")
	}
	return zlib.NewReader(&lineReader{text: data[offset:]})
}
