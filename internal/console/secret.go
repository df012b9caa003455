package console

import (
	"errors"
	"io"
	"os"

	"golang.org/x/term"
)

// AskSecret prints a prompt and returns the line typed, which is not echoed.
// Check CanAsk first.
func (c *Console) AskSecret(prompt string) ([]byte, error) {
	// In raw mode Ctrl-C is a key, so the terminal is restored after it too.
	fd := int(os.Stdin.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return nil, err
	}
	defer func() { _ = term.Restore(fd, state) }()
	line, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{byteByByte{c.in}, c.err.w}, "").ReadPassword(Clean(prompt) + " ")
	if errors.Is(err, io.EOF) {
		c.write(c.err, "\r\n")
		err = errors.New("interrupted")
	}
	return []byte(line), err
}

// byteByByte leaves what was typed ahead for the next prompt.
type byteByByte struct{ io.Reader }

func (b byteByByte) Read(p []byte) (int, error) { return b.Reader.Read(p[:min(1, len(p))]) }
