package eval

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/runner"
	"github.com/skillpkg/skillpkg/internal/fault"
)

type example struct {
	Input  json.RawMessage `json:"input"`
	Output json.RawMessage `json:"output"`

	file string
}

// An Example is how one file of examples/ fared.
type Example struct {
	File        string   `json:"file"`
	Passed      bool     `json:"passed"`
	Error       string   `json:"error,omitempty"`
	Differences []string `json:"differences,omitempty"`
}

func (s *Skill) readExamples() error {
	if s.Config.Run == nil {
		return nil // its examples are for reading, in any form
	}
	entries, err := os.ReadDir(filepath.Join(s.Dir, "examples"))
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !strings.EqualFold(filepath.Ext(entry.Name()), ".json") {
			continue
		}
		e := example{file: "examples/" + entry.Name()}
		if err := readJSON(filepath.Join(s.Dir, e.file), &e); err != nil {
			return err
		} else if e.Input == nil || e.Output == nil {
			return fault.Invalid.New(`%s needs both "input" and "output"`, e.file)
		}
		s.examples = append(s.examples, e)
	}
	return nil
}

// runExample returns an error only if no example could run.
func (s *Skill) runExample(ctx context.Context, e example, o Options) (Example, error) {
	call := runner.Call{Name: s.Name, Version: s.Version, Dir: s.Dir, Config: s.Config,
		Schema: s.schema, Input: e.Input, NoSandbox: o.NoSandbox}
	if o.Confine != nil {
		if err := o.Confine(&call); err != nil {
			return Example{}, err
		}
	}
	if o.Confirm != nil {
		call.Approve = func(summary string) bool { return o.Confirm("Run "+e.file+"?", strings.Split(summary, "\n")...) }
	}
	switch result := runner.Run(ctx, call); {
	case result.Err == nil:
		return e.judge(result.Output), nil
	case result.Err.Code == runner.NoSandbox || result.Err.Code == runner.NotApproved || result.Err.Code == runner.Canceled:
		return Example{}, result.Err
	default:
		return Example{File: e.file, Error: result.Err.Message}, nil
	}
}

func decode(data []byte) (value any, err error) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	err = d.Decode(&value)
	return value, err
}

func (e example) judge(output []byte) Example {
	want, _ := decode(e.Output) // it was cut from a JSON file
	got, err := decode(output)
	if err != nil {
		return Example{File: e.file, Error: "the output is not JSON: " + err.Error()}
	}
	found := differences("output", want, got)
	if extra := len(found) - 20; extra > 0 {
		found = append(found[:20], fmt.Sprintf("and %d more", extra))
	}
	return Example{File: e.file, Passed: len(found) == 0, Differences: found}
}

// differences names each place where two values differ. Key order and the spelling of numbers do not count.
func differences(at string, want, got any) (found []string) {
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		if !ok {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if value, ok := got[key]; ok {
				found = append(found, differences(at+"."+key, want[key], value)...)
			} else {
				found = append(found, fmt.Sprintf("%s.%s: want %.200s, got nothing", at, key, show(want[key])))
			}
		}
		for _, key := range slices.Sorted(maps.Keys(got)) {
			if _, ok := want[key]; !ok {
				found = append(found, fmt.Sprintf("%s.%s: want nothing, got %.200s", at, key, show(got[key])))
			}
		}
		return found
	case []any:
		got, ok := got.([]any)
		if !ok {
			break
		}
		if len(got) != len(want) {
			found = append(found, fmt.Sprintf("%s: want %d items, got %d", at, len(want), len(got)))
		}
		for i := range min(len(want), len(got)) {
			found = append(found, differences(fmt.Sprintf("%s.%d", at, i), want[i], got[i])...)
		}
		return found
	case json.Number:
		other, _ := got.(json.Number)
		x, okX := new(big.Rat).SetString(string(want))
		y, okY := new(big.Rat).SetString(string(other))
		if want == other || okX && okY && x.Cmp(y) == 0 {
			return nil
		}
	default:
		if want == got {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s: want %.200s, got %.200s", at, show(want), show(got))}
}

func show(value any) []byte {
	data, _ := json.Marshal(value) // it was decoded from JSON
	return data
}
