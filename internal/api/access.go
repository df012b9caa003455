package api

import (
	"slices"
	"strings"
	"time"
)

// The routes that say who may do what, and who did.
const (
	WhoAmIPath     = "/api/v1/whoami"     // GET: Token
	TokensPath     = "/api/v1/tokens"     // GET: []Token. POST NewToken: IssuedToken. DELETE /NAME or /ID: Token
	NamespacesPath = "/api/v1/namespaces" // GET: []Namespace. POST Namespace: Namespace. PATCH /NAME NamespaceChange: Namespace
	LogPath        = "/api/v1/log"        // GET with a LogQuery's parameters: LogPage
)

// A Role is what a token may do. Each includes those before it.
type Role string

// The roles.
const (
	Read    Role = "read"
	Publish Role = "publish"
	Admin   Role = "admin"
)

func (r Role) rank() int { return slices.Index([]Role{Read, Publish, Admin}, r) }

// Valid reports whether r is one of the roles.
func (r Role) Valid() bool { return r.rank() >= 0 }

// AllNamespaces, as a grant's only namespace, stands for every one, present and future.
const AllNamespaces = "*"

// A Grant is a role in some namespaces. The zero Grant allows nothing.
type Grant struct {
	Role       Role     `json:"role"`
	Namespaces []string `json:"namespaces"`
}

// Allows reports whether g includes a role in a namespace, which may be AllNamespaces.
func (g Grant) Allows(role Role, namespace string) bool {
	return g.Role.rank() >= role.rank() && (slices.Contains(g.Namespaces, AllNamespaces) || slices.Contains(g.Namespaces, namespace))
}

// Where names the namespaces for a person.
func (g Grant) Where() string {
	if slices.Contains(g.Namespaces, AllNamespaces) {
		return "all namespaces"
	}
	return strings.Join(g.Namespaces, ", ")
}

func (g Grant) String() string { return string(g.Role) + " in " + g.Where() }

// A Token is what is known of a token, which is all but its secret.
type Token struct {
	ID   string `json:"id,omitempty"` // the registry's own admin token has none
	Name string `json:"name"`
	Grant
	Created   time.Time `json:"created,omitzero"`
	CreatedBy string    `json:"createdBy,omitempty"`
	Expires   time.Time `json:"expires,omitzero"`
}

// Expired reports whether the token's time is up.
func (t *Token) Expired() bool { return !t.Expires.IsZero() && !time.Now().Before(t.Expires) }

// NewToken asks for a token.
type NewToken struct {
	Name string `json:"name"`
	Grant
	// ExpiresIn is in seconds. With zero, the token lasts as long as the one that asks.
	ExpiresIn int64 `json:"expiresIn,omitempty"`
}

// An IssuedToken is the only answer that holds a secret.
type IssuedToken struct {
	Token
	Secret string `json:"token"`
}

// A Namespace holds skills, and is the unit of access.
type Namespace struct {
	Name   string `json:"name"`
	Public bool   `json:"public"`
	Skills int    `json:"skills"`
}

// A NamespaceChange leaves as it is a setting that is nil.
type NamespaceChange struct {
	Public *bool `json:"public,omitempty"`
}

// A LogEntry is one change in the audit log.
type LogEntry struct {
	ID        int64     `json:"id"`
	Time      time.Time `json:"time"`
	Actor     string    `json:"actor"`             // a token's name, or "registry"
	TokenID   string    `json:"tokenId,omitempty"` // tells apart tokens of one name
	Action    string    `json:"action"`            // such as token.create
	Namespace string    `json:"namespace,omitempty"`
	Subject   string    `json:"subject"`
	Detail    string    `json:"detail,omitempty"`
}

// A LogQuery picks entries. A zero field picks all.
type LogQuery struct {
	Namespace string    `form:"namespace"`
	Actor     string    `form:"actor"`   // a token's name or id
	Action    string    `form:"action"`  // whole, or the part before the dot
	Subject   string    `form:"subject"` // whole, or the part before the @
	Since     time.Time `form:"since"`
	Before    int64     `form:"before"` // an entry's id
	Limit     int       `form:"limit"`
}

// A LogPage holds entries, newest first.
type LogPage struct {
	Entries []LogEntry `json:"entries"`
	Next    int64      `json:"next,omitempty"` // the Before of the next page, if there is one
}

// Visibility returns "public" or "private".
func Visibility(public bool) string {
	if public {
		return "public"
	}
	return "private"
}
