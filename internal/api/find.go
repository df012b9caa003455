package api

import (
	"time"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/capability"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// The routes that find and describe skills.
const (
	SearchPath = "/api/v1/search" // GET ?q= &namespace= &category= &license= &signed= &runs-code= &limit= &offset=: SearchResults
	SkillsPath = "/api/v1/skills" // GET /NAMESPACE/NAME ?range=: Info
)

// MaxSearchLimit is the most hits on one page.
const MaxSearchLimit = 100

// SearchResults is one page of an answer, best first.
type SearchResults struct {
	Total      int    `json:"total"`
	Hits       []Hit  `json:"hits"`
	Suggestion string `json:"suggestion,omitempty"` // the query with its typos mended
	Counts     Counts `json:"counts"`
	Incomplete bool   `json:"incomplete,omitempty"` // the search index is being built, and lacks some skills
}

// Counts give the total with one filter set to each value and the others as they are.
type Counts struct {
	Namespaces []Count `json:"namespaces"`
	Categories []Count `json:"categories"`
	Licenses   []Count `json:"licenses"`
	Signed     int     `json:"signed"`
	RunsCode   int     `json:"runsCode"`
}

// A Count is the number of hits that have a value.
type Count struct {
	Value string `json:"value"`
	Count int    `json:"count"`
}

// A SearchQuery says what to find. The zero value of a filter lets everything through.
type SearchQuery struct {
	Text                         string
	Namespace, Category, License string
	Signed, RunsCode             *bool
	Limit, Offset                int
}

// A Span is a piece of a snippet: plain text, never HTML.
type Span struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitempty"`
}

// A Hit is the latest version of a skill that a search found.
type Hit struct {
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	Category    string   `json:"category,omitempty"`
	License     string   `json:"license,omitempty"`
	Signed      bool     `json:"signed,omitempty"` // by its publisher
	RunsCode    bool     `json:"runsCode"`
	Snippet     []Span   `json:"snippet,omitempty"`
	Copies      []string `json:"copies,omitempty"`     // other names of the same skill, up to 20
	CopyCount   int      `json:"copyCount,omitempty"`  // how many other names there are
	Deprecated  string   `json:"deprecated,omitempty"` // the reason
}

// Info describes one version of a skill, in the registry's word.
type Info struct {
	Name         string            `json:"name"`
	Version      string            `json:"version"`
	Description  string            `json:"description"`
	License      string            `json:"license,omitempty"`
	Category     string            `json:"category,omitempty"`
	Keywords     []string          `json:"keywords,omitempty"`
	Archived     bool              `json:"archived,omitempty"`
	Dependencies map[string]string `json:"dependencies,omitempty"`
	Source       Source            `json:"source"`
	Published    time.Time         `json:"published"`
	Digest       artifact.Digest   `json:"digest"`
	Content      artifact.Digest   `json:"content"`
	Signers      []string          `json:"signers"` // as a lockfile writes them
	Capabilities capability.Set    `json:"capabilities"`
	Tokens       skill.Cost        `json:"tokens"`
	Files        []File            `json:"files"`
	Versions     []string          `json:"versions"`           // of the skill, newest first
	Statuses     map[string]Status `json:"statuses,omitempty"` // of those versions that have one
	Status
}

// A Source says where in git a version came from.
type Source struct {
	URL    string `json:"url"`
	Commit string `json:"commit"`
	Tag    string `json:"tag,omitempty"`
	Path   string `json:"path"`
}

// A File is one file of a skill.
type File struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Executable bool   `json:"executable,omitempty"`
}
