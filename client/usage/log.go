// Package usage keeps a project's log of skills offered, loaded and run, and
// sums it up. The log never leaves the machine.
package usage

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A Kind is what happened.
type Kind string

// The kinds of event.
const (
	List Kind = "list" // skills were offered to an agent
	Load Kind = "load" // an agent read a skill
	Read Kind = "read" // and then one of its other files
	Run  Kind = "run"
)

// OK is the Outcome of what went well. Any other outcome is an error's code.
const OK = "ok"

// An Event is one line of the log.
type Event struct {
	Time    time.Time `json:"time"` // Record sets it, if it is zero
	Kind    Kind      `json:"kind"`
	Profile string    `json:"profile,omitempty"`
	Skill   string    `json:"skill,omitempty"`
	Version string    `json:"version,omitempty"`
	Offered []string  `json:"offered,omitempty"` // for List: name@version of each

	Duration time.Duration `json:"nanoseconds,omitempty"`
	Outcome  string        `json:"outcome,omitempty"`
	Tokens   int           `json:"tokens,omitempty"` // an estimate of what went into the agent's context

	Approved    *bool           `json:"approved,omitempty"`    // nil unless a person's yes was needed
	ValidOutput *bool           `json:"validOutput,omitempty"` // nil unless there was output to check
	Arguments   json.RawMessage `json:"arguments,omitempty"`   // only when the user asks for them
}

// A Log is a file of JSON lines that any number of processes add to.
type Log struct{ path string }

// In returns the log that is kept in dir.
func In(dir string) Log { return Log{filepath.Join(dir, "usage.jsonl")} }

// maxBytes is the size at which the log becomes the old log, whose events are then dropped.
const maxBytes = 32 << 20

func (l Log) old() string { return l.path + ".old" }

// Record adds an event.
func (l Log) Record(e Event) error {
	if e.Time.IsZero() {
		e.Time = time.Now().UTC()
	}
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := l.makeRoom(); err != nil {
		return err
	}
	// Through a root, since a link that came with a clone must not send the log elsewhere.
	root, err := os.OpenRoot(filepath.Dir(l.path))
	if err != nil {
		return err
	}
	defer root.Close()
	f, err := root.OpenFile(filepath.Base(l.path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// One write keeps lines whole. The line end goes first, so that a line cut by a crash spoils no other.
	_, err = f.Write(append([]byte{'\n'}, line...))
	return errors.Join(err, f.Close())
}

func (l Log) makeRoom() error {
	isFull := func() bool {
		info, err := os.Lstat(l.path)
		return err == nil && info.Size() > maxBytes
	}
	if !isFull() {
		return nil
	}
	turn := flock.New(l.path + ".lock")
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	if !isFull() {
		return nil
	}
	return os.Rename(l.path, l.old())
}

// Each calls visit with every readable event, oldest first.
func (l Log) Each(visit func(Event)) error {
	for _, path := range []string{l.old(), l.path} {
		f, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		lines := bufio.NewScanner(f)
		lines.Buffer(nil, 2*maxBytes)
		for lines.Scan() {
			var e Event
			if json.Unmarshal(lines.Bytes(), &e) == nil {
				visit(e)
			}
		}
		if err := errors.Join(lines.Err(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}
