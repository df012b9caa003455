package api

import (
	"fmt"
	"time"
)

// The routes that manage repositories. Adding one needs an admin of all namespaces.
const (
	ReposPath = "/api/v1/repos" // GET: []Repo. POST AddRepo: SyncReport
	SyncPath  = "/api/v1/sync"  // POST SyncRequest: []SyncReport
)

// AddRepo asks a registry to follow a repository, and to sync it now. For one
// that it already follows in that namespace, a setting that is nil stays as it is.
type AddRepo struct {
	URL       string  `json:"url"`
	Namespace string  `json:"namespace"`
	Public    *bool   `json:"public,omitempty"` // of the whole namespace
	Snapshots *bool   `json:"snapshots,omitempty"`
	TagPrefix *string `json:"tagPrefix,omitempty"`
	Replaces  string  `json:"replaces,omitempty"` // the URL of a removed repository, whose names it takes over
}

// SyncRequest asks for a sync of one namespace's repositories, or of all.
type SyncRequest struct {
	Namespace string `json:"namespace,omitempty"`
}

// A Repo is a repository that the registry follows, as its last sync left it.
type Repo struct {
	URL       string    `json:"url"` // without credentials
	Namespace string    `json:"namespace"`
	Public    bool      `json:"public"`
	Snapshots bool      `json:"snapshots"`
	TagPrefix string    `json:"tagPrefix,omitempty"`
	Skills    int       `json:"skills"`
	Versions  int       `json:"versions"`
	Synced    time.Time `json:"synced,omitzero"` // the last sync that worked
	Error     string    `json:"error,omitempty"` // why the last sync did not
	Problems  []Problem `json:"problems,omitempty"`
}

// A Problem is something that a sync skipped, or that its author should know.
type Problem struct {
	Tag      string `json:"tag,omitempty"`
	MoreTags int    `json:"moreTags,omitempty"` // how many other tags have the same problem
	Path     string `json:"path,omitempty"`
	Message  string `json:"message"`
}

func (p Problem) String() string {
	text := p.Message
	if p.Path != "" {
		text = p.Path + ": " + text
	}
	switch {
	case p.MoreTags > 0:
		return fmt.Sprintf("%s (and %d more): %s", p.Tag, p.MoreTags, text)
	case p.Tag != "":
		return p.Tag + ": " + text
	}
	return text
}

// A SyncReport says what one sync of a repository did.
type SyncReport struct {
	Repo
	Published   []Published `json:"published"`
	Archived    []string    `json:"archived,omitempty"`
	IgnoredTags int         `json:"ignoredTags,omitempty"` // those that name no release
}

// Published lists the new versions of one skill, oldest first.
type Published struct {
	Name     string   `json:"name"`
	Versions []string `json:"versions"`
}
