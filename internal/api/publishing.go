package api

// The routes around publishing.
const (
	RemoveRepoPath = "/api/v1/repos/remove"  // POST RepoRef: Repo
	WebhookPath    = "/api/v1/repos/webhook" // POST WebhookRequest: Webhook
	ProgressPath   = "/api/v1/repos/status"  // POST ProgressRequest: []Progress
	HooksPath      = "/api/v1/hooks"         // POST /ID, from a forge
	TagKeysPath    = "/api/v1/tag-keys"      // GET /NAMESPACE: TagKeys. PUT /NAMESPACE TagKeys: TagKeys
)

// A RepoRef names a followed repository. Namespace is needed only if several follow the URL.
type RepoRef struct {
	URL       string `json:"url"`
	Namespace string `json:"namespace,omitempty"`
}

// WebhookRequest asks for a repository's webhook, which is made if need be.
type WebhookRequest struct {
	RepoRef
	Rotate bool   `json:"rotate,omitempty"` // make a new secret
	Secret string `json:"secret,omitempty"` // use this one, which a forge made
}

// A Webhook is what a forge needs to know.
type Webhook struct {
	Path   string `json:"path"` // below the registry's URL
	Secret string `json:"secret"`
}

// ProgressRequest asks what became of a tag.
type ProgressRequest struct {
	RepoRef
	Tag  string `json:"tag,omitempty"`
	Sync bool   `json:"sync,omitempty"` // sync first, if the caller may publish
}

// Progress is a repository as its author sees it. Problems has only those
// that may be the tag's, and Error is only for a caller who may publish.
type Progress struct {
	Repo
	Owns       []string `json:"owns"`                 // the skills that it has published
	SignedTags bool     `json:"signedTags,omitempty"` // its namespace demands them
	Fresh      bool     `json:"fresh,omitempty"`      // it was synced for this request
}

// TagKeys are the keys of which one must have signed a namespace's tags.
type TagKeys struct {
	Keys    []string `json:"keys"`              // SSH or OpenPGP, each on one line; none lifts the rule
	Signers []string `json:"signers,omitempty"` // in an answer: the same, as lockfiles name them
}
