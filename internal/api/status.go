package api

import "encoding/json"

// The routes for what happens to a version after it is published.
const (
	NoticesPath = "/api/v1/notices" // POST NoticesRequest: NoticesByNamespace
	StatusPath  = "/api/v1/status"  // POST StatusChange: StatusReport
)

// MaxReason is the most characters in a reason.
const MaxReason = 500

// A Status holds the reason for each thing that was done to a version. The
// zero Status is that of a version in good standing.
type Status struct {
	Revoked    string `json:"revoked,omitempty"`
	Yanked     string `json:"yanked,omitempty"`
	Deprecated string `json:"deprecated,omitempty"`
	Renamed    string `json:"renamed,omitempty"` // the new name of the whole skill
}

// Withdrawn reports whether new resolutions must pass the version over.
func (s Status) Withdrawn() bool { return s.Revoked != "" || s.Yanked != "" }

// Gravest returns "revoked", "yanked", "deprecated" or "", with its reason.
func (s Status) Gravest() (word, reason string) {
	switch {
	case s.Revoked != "":
		return "revoked", s.Revoked
	case s.Yanked != "":
		return "yanked", s.Yanked
	case s.Deprecated != "":
		return "deprecated", s.Deprecated
	}
	return "", ""
}

// NoticesRequest asks for the notices of namespaces.
type NoticesRequest struct {
	Namespaces []string `json:"namespaces"`
}

// NoticesByNamespace leaves out a namespace that is missing, or private to others.
type NoticesByNamespace map[string]Notices

// Notices say which versions of a namespace are not in good standing.
type Notices struct {
	Revocations json.RawMessage `json:"revocations"` // a signed trust.Revocations
	// Advisories has the yanked and the deprecated, by name@version, and the renamed, by name. It is not signed.
	Advisories map[string]Status `json:"advisories,omitempty"`
}

// An Action changes a version's Status.
type Action string

// The actions.
const (
	Yank      Action = "yank"
	Revoke    Action = "revoke"
	Deprecate Action = "deprecate"
)

// A StatusChange asks for an action on one version.
type StatusChange struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Action  Action `json:"action"`
	Reason  string `json:"reason,omitempty"`
	Undo    bool   `json:"undo,omitempty"`
}

// A StatusReport is a version after a StatusChange.
type StatusReport struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Status
	// SameContent lists, after a revocation, each name@version that has the same files and is not revoked.
	SameContent []string `json:"sameContent,omitempty"`
}
