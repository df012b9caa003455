package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"unicode/utf8"
)

// A filling writes one JSON value, once.
type filling func(io.Writer) error

// length uses the filling up to count its bytes.
func (fill filling) length() int64 {
	var n counter
	_ = fill(&n) // an error comes again when the value is sent
	return int64(n)
}

type counter int64

func (n *counter) Write(p []byte) (int, error) {
	*n += counter(len(p))
	return len(p), nil
}

// asString writes UTF-8 as a JSON string.
func asString(text io.Reader) filling {
	return func(w io.Writer) error {
		_, errOpen := io.WriteString(w, `"`)
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		err := eachStretch(text, func(stretch []byte) error {
			quoted.Reset()
			if err := encoder.Encode(string(stretch)); err != nil {
				return err
			}
			_, err := w.Write(quoted.Bytes()[1 : quoted.Len()-len("\"\n")])
			return err
		})
		if err != nil {
			return err // the string stays open, so that nobody takes a part for the whole
		}
		_, err = io.WriteString(w, `"`)
		return errors.Join(errOpen, err)
	}
}

func asBase64(data io.Reader) filling {
	return func(w io.Writer) error {
		_, errOpen := io.WriteString(w, `"`)
		encoder := base64.NewEncoder(base64.StdEncoding, w)
		if _, err := io.Copy(encoder, data); err != nil {
			return err
		}
		errEnd := encoder.Close()
		_, err := io.WriteString(w, `"`)
		return errors.Join(errOpen, errEnd, err)
	}
}

// asLine writes valid JSON without its line breaks, which would end the message. None can be within a string.
func asLine(value []byte) filling {
	return func(w io.Writer) error {
		for line := range bytes.FieldsFuncSeq(value, func(r rune) bool { return r == '\n' || r == '\r' }) {
			if _, err := w.Write(line); err != nil {
				return err
			}
		}
		return nil
	}
}

// eachStretch hands use all of text, in stretches that split no character.
func eachStretch(text io.Reader, use func([]byte) error) error {
	buffered := bufio.NewReaderSize(text, 32<<10)
	for {
		stretch, err := buffered.Peek(buffered.Size())
		if err == io.EOF {
			return use(stretch)
		} else if err != nil {
			return err
		}
		end := len(stretch) - 1
		for end > len(stretch)-utf8.UTFMax && !utf8.RuneStart(stretch[end]) {
			end--
		}
		if err := use(stretch[:end]); err != nil {
			return err
		}
		_, _ = buffered.Discard(end) // it is in the buffer
	}
}
