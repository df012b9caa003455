// Package installer puts skills into agents' folders without ever losing a
// file that is the user's.
//
// It keeps a record of each folder that it wrote, in .skillpkg/. New folders
// are built there too, and then swapped in whole. The records that will hold
// after the swaps are written before them, so after a kill every folder
// matches its old record or its new one, and the next run carries on.
package installer

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// DirName is the folder of a project that holds install state and staging.
const DirName = ".skillpkg"

const (
	stateFile = "state.json"
	nextFile  = "state.next.json"
)

// lax lets a path be in any encoding, and spares a search for repeated keys.
var lax = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// A Record says what skillpkg left in one folder.
type Record struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Pin stands for all that decided the folder's content and let it in.
	Pin string `json:"pin"`
	// Adopted says that the folder was there already, with the right content.
	Adopted bool    `json:"adopted,omitzero"`
	Stamp   string  `json:"stamp"`
	Files   Listing `json:"files"`
}

// State holds the records by each folder's absolute path.
type State map[string]Record

// ReadState returns the records of the project at root. Lost or damaged
// records lose nothing: their folders are then treated as the user's.
func ReadState(root string) State {
	state, _ := readState(root)
	return state
}

func readState(root string) (state State, interrupted bool) {
	state, _ = readStateFile(root, stateFile)
	next, interrupted := readStateFile(root, nextFile)
	for path, record := range next {
		if folder, err := Look(path); err == nil && !folder.Empty() {
			if files, err := folder.Read(); err == nil && slices.Equal(files, record.Files) {
				state[path] = record
			}
		}
	}
	return state, interrupted
}

func readStateFile(root, name string) (state State, exists bool) {
	data, err := os.ReadFile(filepath.Join(root, DirName, name))
	var stored State
	if err != nil || json.Unmarshal(data, &stored, lax) != nil {
		return State{}, err == nil
	}
	state = make(State, len(stored))
	for path, record := range stored {
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		state[path] = record
	}
	return state, true
}

// write keeps paths relative, so that a project can move.
func (s State) write(root, file string) error {
	stored := make(State, len(s))
	for path, record := range s {
		stored[Relative(root, path)] = record
	}
	f, err := os.Create(file)
	if err != nil {
		return err
	}
	return errors.Join(json.MarshalWrite(f, stored, lax), f.Close())
}

// Relative returns path from root with slashes, or as it is if it lies outside.
func Relative(root, path string) string {
	if rel, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}
