package search

import (
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"
)

// bleve persists and merges in goroutines of its own. If a damaged file makes
// one panic, it ends with its locks held, and Batch and Close never return.

// hooks is the name of our callbacks, which bleve keeps for the whole process.
const hooks = "skillpkg"

var errDead = errors.New("its background work has crashed")

var (
	deaths       sync.Map // by path, the func() to call when such a goroutine has ended
	registerOnce = sync.OnceFunc(func() {
		scorch.RegistryAsyncErrorCallbacks[hooks] = func(err error, path string) {
			if died, ok := deaths.Load(path); ok && errors.Is(err, scorch.ErrAsyncPanic) {
				died.(func())()
			}
		}
		// Events come on those goroutines. A mapped file that was cut short must not end the process.
		scorch.RegistryEventCallbacks[hooks] = func(scorch.Event) bool {
			debug.SetPanicOnFault(true)
			return true
		}
	})
)

// deathOf returns a channel that closes if the engine about to open at path loses a goroutine.
func deathOf(path string) <-chan struct{} {
	registerOnce()
	dead := make(chan struct{})
	deaths.Store(path, sync.OnceFunc(func() { close(dead) }))
	return dead
}

// unlessDead returns the result of a call into the engine, or gives up on it if the engine dies.
func (x *Index) unlessDead(call func() error) error {
	done := make(chan error, 1)
	go func() { done <- guarded(call) }()
	select {
	case err := <-done:
		return err
	case <-x.dead:
	}
	select { // time for the other goroutines to stop writing
	case <-done:
	case <-time.After(time.Second):
	}
	return errDead
}
