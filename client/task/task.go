// Package task keeps the state of runs that outlive their caller. A task's
// worker holds a file lock while it lives, so a dead one is always noticed.
package task

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillpkg/skillpkg/client/runner"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A State is how far a task has come.
type State string

// The states.
const (
	Pending   State = "pending"
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
)

// Lost is the error code of a task whose worker died.
const Lost = "lost"

const (
	idLength = 10
	keepFor  = 7 * 24 * time.Hour
	poll     = 50 * time.Millisecond
)

// A Task is one detached run.
type Task struct {
	ID      string    `json:"id"`
	Skill   string    `json:"skill"`
	Version string    `json:"version"`
	Profile string    `json:"profile,omitempty"` // who started it
	State   State     `json:"state"`
	Started time.Time `json:"started"`
	runner.Result
}

// Done reports whether the task has ended.
func (t *Task) Done() bool { return t.State == Succeeded || t.State == Failed }

// A Store is a folder of tasks.
type Store struct{ dir string }

// In returns the store that is kept below dir.
func In(dir string) Store { return Store{filepath.Join(dir, "tasks")} }

func (s Store) path(id, ext string) string { return filepath.Join(s.dir, id+ext) }

func isID(id string) bool {
	return len(id) == idLength && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

// Work makes this process the worker of a new task. It calls accepted once
// others can find the task, then run, and saves the result.
func (s Store) Work(ctx context.Context, t *Task, accepted func(), run func(context.Context) runner.Result) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	t.ID, t.State, t.Started = strings.ToLower(rand.Text()[:idLength]), Pending, time.Now().UTC()
	alive := flock.New(s.path(t.ID, ".lock"))
	if err := alive.Lock(); err != nil {
		return err
	}
	defer alive.Close()
	if err := s.save(t); err != nil {
		return err
	}
	accepted()
	s.prune()
	t.State = Running
	if err := s.save(t); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func(request string) {
		for sleep(ctx) == nil {
			if _, err := os.Stat(request); err == nil {
				stop()
			}
		}
	}(s.path(t.ID, ".cancel"))
	if t.Result, t.State = run(ctx), Succeeded; t.Err != nil {
		t.State = Failed
	}
	return s.save(t)
}

func sleep(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(poll):
	}
	return ctx.Err()
}

func (s Store) save(t *Task) error {
	data, err := json.Marshal(t)
	if err != nil {
		return err
	} else if err := os.WriteFile(s.path(t.ID, ".new"), data, 0o600); err != nil {
		return err
	}
	return os.Rename(s.path(t.ID, ".new"), s.path(t.ID, ".json"))
}

// Get returns a task as it is now.
func (s Store) Get(id string) (*Task, error) {
	missing := fault.Hint(fault.NotFound.New("there is no task %.40q", id), "`skillpkg task list` shows those of the last week")
	if id = strings.ToLower(id); !isID(id) {
		return nil, missing
	}
	t, err := s.read(id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missing
	} else if err != nil || t.Done() {
		return t, err
	}
	alive := flock.New(s.path(id, ".lock"))
	defer alive.Close()
	if gone, err := alive.TryRLock(); err != nil || !gone {
		return t, err
	}
	// The worker may have finished since the first look.
	if t, err = s.read(id); err == nil && !t.Done() {
		t.State, t.Err = Failed, &runner.Error{Code: Lost, Message: t.Skill + ": the task's process died before it finished", Retryable: true}
	}
	return t, err
}

func (s Store) read(id string) (*Task, error) {
	data, err := os.ReadFile(s.path(id, ".json"))
	if err != nil {
		return nil, err
	}
	t := new(Task)
	if json.Unmarshal(data, t) != nil { // as after a power cut
		t = &Task{State: Failed, Result: runner.Result{Err: &runner.Error{Code: Lost, Message: "the record of task " + id + " is damaged"}}}
	}
	t.ID = id
	return t, nil
}

// List returns the tasks, oldest first, without their output.
func (s Store) List() ([]*Task, error) {
	tasks := []*Task{}
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, e := range entries {
		if id, ok := strings.CutSuffix(e.Name(), ".json"); ok {
			if t, err := s.Get(id); err == nil {
				t.Output, t.Stderr, tasks = nil, "", append(tasks, t)
			} else if fault.KindOf(err) != fault.NotFound {
				return nil, err
			}
		}
	}
	slices.SortFunc(tasks, func(a, b *Task) int { return a.Started.Compare(b.Started) })
	return tasks, nil
}

// Wait returns the task once it has ended.
func (s Store) Wait(ctx context.Context, id string) (*Task, error) {
	for {
		if t, err := s.Get(id); err != nil || t.Done() {
			return t, err
		} else if err := sleep(ctx); err != nil {
			return t, err
		}
	}
}

// Cancel stops a task and waits for its end. It asks through a file, since a
// saved process id may be another program's by now.
func (s Store) Cancel(ctx context.Context, id string) (*Task, error) {
	t, err := s.Get(id)
	if err != nil || t.Done() {
		return t, err
	} else if err := os.WriteFile(s.path(t.ID, ".cancel"), nil, 0o600); err != nil {
		return nil, err
	}
	return s.Wait(ctx, id)
}

// prune removes tasks that ended long ago. What it misses, the next task removes.
func (s Store) prune() {
	entries, _ := os.ReadDir(s.dir)
	for _, e := range entries {
		id, isRecord := strings.CutSuffix(e.Name(), ".json")
		if info, err := e.Info(); !isRecord || err != nil || time.Since(info.ModTime()) < keepFor {
			continue
		}
		if t, err := s.Get(id); err == nil && t.Done() {
			for _, ext := range []string{".new", ".cancel", ".lock", ".json"} {
				_ = os.Remove(s.path(id, ext))
			}
		}
	}
}
