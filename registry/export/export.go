// Package export offers public namespaces to clients other than skillpkg: as
// an Agent Skills well-known index, and as a Claude Code marketplace.
package export

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// The routes. No skill or namespace has a dot in its name, so none of these is
// also a path of the APIs or the catalog, whatever the namespace is called.
const (
	IndexPath       = "/{namespace}/.well-known/agent-skills/index.json"
	SkillPath       = "/{namespace}/.well-known/agent-skills/{archive}"
	MarketplacePath = "/{namespace}/marketplace.json"
	PluginPath      = "/{namespace}/.claude-plugin/{archive}"
)

// A Handler answers the routes, the same for everyone: it reads no token.
type Handler struct {
	http.ServeMux

	store     *store.Store
	log       *slog.Logger
	summaries *otter.Cache[summaryKey, summary]
}

// New returns the handler.
func New(s *store.Store, log *slog.Logger) *Handler {
	h := &Handler{store: s, log: log, summaries: otter.Must(&otter.Options[summaryKey, summary]{MaximumSize: 200_000})}
	h.route(IndexPath, skillForm, h.index)
	h.route(SkillPath, skillForm, h.archive)
	h.route(MarketplacePath, pluginForm, h.marketplace)
	h.route(PluginPath, pluginForm, h.archive)
	return h
}

// Has reports whether a request is for one of the routes.
func (h *Handler) Has(r *http.Request) bool {
	_, pattern := h.Handler(r)
	return pattern != ""
}

// errMissing is the one answer for what does not exist and what is private.
var errMissing = fault.NotFound.New("no such public namespace, skill or version")

func (h *Handler) route(path string, f form, answer func(http.ResponseWriter, *http.Request, form) error) {
	h.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache") // a revocation counts at once
		err := errMissing
		if h.store.Public(r.PathValue("namespace")) {
			err = answer(w, r, f)
		}
		if fault.KindOf(err) == fault.NotFound {
			http.Error(w, errMissing.Error(), http.StatusNotFound)
		} else if err != nil && r.Context().Err() == nil {
			h.log.Error("request failed", "path", r.URL.Path, "cause", err)
			http.Error(w, "the registry failed; its log has the cause", http.StatusInternalServerError)
		}
	})
}

// An offer is a skill's latest version, as an archive.
type offer struct {
	summary
	name    string // as other clients allow it
	version string
	file    string // escaped for a URL
}

// offers leaves out the skills that are archived, or have only yanked and revoked versions.
func (h *Handler) offers(ctx context.Context, namespace string, f form) ([]offer, error) {
	prefix := namespace + "/"
	names := slices.DeleteFunc(h.store.Names(), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	slices.Sort(names)
	lists, err := h.store.Lists(ctx, names)
	if err != nil {
		return nil, err
	}
	var offers []offer
	for _, name := range names {
		list := lists[name]
		if list == nil || list.Archived {
			continue
		}
		latest := list.Latest()
		if latest.Withdrawn() {
			continue
		}
		s, err := h.summarize(ctx, latest, f)
		if isDamage(err) {
			h.log.Error("a damaged skill is left out", "skill", name, "cause", err)
			continue
		} else if err != nil {
			return nil, err
		}
		bare, v := strings.TrimPrefix(name, prefix), latest.Version.String()
		offers = append(offers, offer{s, plainName(bare), v, url.PathEscape(bare + "@" + v + ".zip")})
	}
	return offers, ctx.Err()
}

func (h *Handler) archive(w http.ResponseWriter, r *http.Request, f form) error {
	file, isZip := strings.CutSuffix(r.PathValue("archive"), ".zip")
	bare, number, _ := strings.Cut(file, "@")
	v, err := version.Parse(number)
	if !isZip || err != nil {
		return errMissing
	}
	sk, err := h.store.Skill(r.Context(), r.PathValue("namespace")+"/"+bare)
	if err != nil {
		return err
	} else if sk == nil {
		return errMissing
	}
	release := sk.Version(v)
	if release == nil || release.Revoked != "" {
		return errMissing
	}
	s, err := h.summarize(r.Context(), release, f)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Length", strconv.FormatInt(s.size, 10))
	if r.Method != http.MethodHead {
		if _, err := h.write(r.Context(), w, release, f); err != nil {
			panic(http.ErrAbortHandler) // so that half an answer cannot pass for a whole one
		}
	}
	return nil
}

func sendJSON[T wellKnownIndex | marketplace](w http.ResponseWriter, r *http.Request, document T) error {
	data, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Etag", `"`+artifact.DigestOf(data).Hex()+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	return nil
}

// plainName returns a name of at most 64 lower-case ASCII letters, digits and
// single hyphens. One that had to change ends in a hash, so that two stay apart.
func plainName(name string) string {
	_, ascii := skill.Split(skill.OCIName("x/" + name))
	plain := strings.Join(strings.FieldsFunc(ascii, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
	if plain == name && len(plain) <= 64 {
		return name
	}
	return strings.TrimLeft(strings.TrimRight(plain[:min(len(plain), 55)], "-")+"-"+artifact.DigestOf([]byte(name)).Hex()[:8], "-")
}
