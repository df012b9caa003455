// Package fault gives errors a kind, which picks the exit code and the HTTP
// status, and hints, which tell a person what to try next.
package fault

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// A Kind says what sort of failure an error is.
type Kind int

// The kinds. An error that has none is Failed.
const (
	Failed       Kind = iota
	Usage             // the command line is wrong
	Refused           // the trust gate or an integrity check said no
	Invalid           // a request or file is malformed
	NotFound          // missing, or private to others
	Unauthorized      // no token, or a bad one
	Forbidden         // a good token without the right
	Conflict          // clashes with what exists
	TooLarge          // past a stated limit
)

var outcomes = [...]struct{ exit, status int }{
	Failed:       {1, http.StatusInternalServerError},
	Usage:        {2, http.StatusBadRequest},
	Refused:      {3, http.StatusUnprocessableEntity},
	Invalid:      {1, http.StatusBadRequest},
	NotFound:     {1, http.StatusNotFound},
	Unauthorized: {1, http.StatusUnauthorized},
	Forbidden:    {1, http.StatusForbidden},
	Conflict:     {1, http.StatusConflict},
	TooLarge:     {1, http.StatusRequestEntityTooLarge},
}

// ExitCode is what a command exits with after an error of this kind.
func (k Kind) ExitCode() int { return outcomes[k].exit }

// Status is what the registry answers with after an error of this kind.
func (k Kind) Status() int { return outcomes[k].status }

// OfStatus is the kind that a registry's HTTP status stands for.
func OfStatus(status int) Kind {
	for k := Refused; int(k) < len(outcomes); k++ {
		if k.Status() == status {
			return k
		}
	}
	return Failed
}

// New formats an error of this kind, as fmt.Errorf does.
func (k Kind) New(format string, args ...any) error {
	return &kinded{fmt.Errorf(format, args...), k}
}

type kinded struct {
	error
	kind Kind
}

func (e *kinded) Unwrap() error { return e.error }

// KindOf returns the outermost kind in err's chain.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*kinded](err); ok {
		return e.kind
	}
	return Failed
}

// Hint adds one line of advice to err. A nil error stays nil.
func Hint(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return &hinted{err, fmt.Sprintf(format, args...)}
}

type hinted struct {
	error
	hint string
}

func (e *hinted) Unwrap() error { return e.error }

// Hints returns the advice in err's chain, in the order it was added.
func Hints(err error) []string {
	var hints []string
	for {
		e, ok := errors.AsType[*hinted](err)
		if !ok {
			slices.Reverse(hints)
			return hints
		}
		hints = append(hints, e.hint)
		err = e.error
	}
}

// Detail adds lines of evidence to err, such as the files concerned, to be
// shown below its one line.
func Detail(err error, lines ...string) error { return &detailed{err, lines} }

type detailed struct {
	error
	lines []string
}

func (e *detailed) Unwrap() error { return e.error }

// Details returns the outermost evidence in err's chain.
func Details(err error) []string {
	if e, ok := errors.AsType[*detailed](err); ok {
		return e.lines
	}
	return nil
}
