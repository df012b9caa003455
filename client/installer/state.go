// Package installer puts skills into agents' folders without ever losing a
// file that is the user's.
//
// It keeps a record of each folder that it wrote, in .skillpkg/. New folders
// are built there too, and then swapped in whole. The records that will hold
// after the swaps are written before them, so after a kill every folder
// matches its old record or its new one, and the next run carries on.
package installer

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
)

// DirName is the folder of a project that holds install state and staging.
const DirName = ".skillpkg"

const (
	stateFile = "state.json"
	nextFile  = "state.next.json"
)

// A Record says what skillpkg left in one folder.
type Record struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Pin stands for all that decided the folder's content and let it in.
	Pin string `json:"pin"`
	// Adopted says that the folder was there already, with the right content.
	Adopted bool    `json:"adopted,omitempty"`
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
	if err != nil || json.Unmarshal(data, &stored) != nil {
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
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o666)
}

// Relative returns path from root with slashes, or as it is if it lies outside.
func Relative(root, path string) string {
	if rel, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}
