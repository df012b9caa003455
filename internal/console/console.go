// Package console is the command line's voice: data on stdout, progress and
// errors on stderr. Every value that it prints is first stripped of control
// sequences, since most of them were written by a skill's author.
package console

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Console prints to a person or a pipe. It is safe for concurrent use.
type Console struct {
	// Interrupted, once closed, ends the wait for an answer.
	Interrupted <-chan struct{}

	mu       sync.Mutex
	out, err stream
	in       *bufio.Reader
	canAsk   bool

	started      time.Time
	lastProgress time.Time // zero when no progress line is showing
}

type stream struct {
	w     io.Writer
	width int // zero unless a terminal
	color bool
}

// New returns a console on the process's standard streams.
func New() *Console {
	c := &Console{out: newStream(os.Stdout), err: newStream(os.Stderr), in: bufio.NewReader(os.Stdin), started: time.Now()}
	c.canAsk = c.err.width > 0 && term.IsTerminal(int(os.Stdin.Fd()))
	return c
}

func newStream(f *os.File) stream {
	s := stream{w: f}
	if !term.IsTerminal(int(f.Fd())) {
		return s
	}
	if s.width, _, _ = term.GetSize(int(f.Fd())); s.width <= 0 {
		s.width = 80
	}
	s.color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return s
}

// Printf writes one line of data to stdout.
func (c *Console) Printf(format string, args ...any) { c.write(c.out, c.out.format(format, args)+"\n") }

// Notef writes one line for the person to stderr.
func (c *Console) Notef(format string, args ...any) { c.write(c.err, c.err.format(format, args)+"\n") }

// Text writes several lines of data to stdout, keeping their line ends and tabs.
func (c *Console) Text(text string) { c.write(c.out, clean(text, true)) }

// Warn writes a warning and its hints to stderr.
func (c *Console) Warn(err error) { c.report(Yellow("warning:"), err) }

// Error writes an error and its hints to stderr.
func (c *Console) Error(err error) { c.report(Red("error:"), err) }

func (c *Console) report(label Styled, err error) {
	c.Notef("%s %s", label, err)
	for _, line := range fault.Details(err) {
		c.Notef("  %s", line)
	}
	for _, hint := range fault.Hints(err) {
		c.Notef("%s %s", Cyan("hint:"), hint)
	}
}

// JSON writes v to stdout.
func (c *Console) JSON(v any) error {
	var encoded, safe bytes.Buffer
	enc := json.NewEncoder(&encoded)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		return err
	}
	// encoding/json escapes only the ASCII controls.
	for _, r := range encoded.String() {
		if r > '~' && isControl(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	c.write(c.out, safe.String())
	return nil
}

const eraseLine = "\r\x1b[K"

func (c *Console) write(s stream, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.lastProgress.IsZero() {
		c.lastProgress = time.Time{}
		_, _ = io.WriteString(c.err.w, eraseLine)
	}
	_, _ = io.WriteString(s.w, text) // there is nowhere to report a broken stream
}

// Progress shows what is going on, on one line that the next output erases.
// It is silent in a pipe, and for work that ends before a person would wonder.
func (c *Console) Progress(status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.err.color || time.Since(c.started) < 100*time.Millisecond || time.Since(c.lastProgress) < 50*time.Millisecond {
		return
	}
	c.lastProgress = time.Now()
	_, _ = io.WriteString(c.err.w, eraseLine+c.err.render(Dim(truncate(Clean(status), c.err.width-1))))
}

// Close erases any progress line.
func (c *Console) Close() { c.write(c.err, "") }
