package server

import (
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/resolver/version"
)

func (s *Server) info(c *gin.Context, caller access.Caller) error {
	ctx := c.Request.Context()
	sk, release, err := pick(c, caller)
	if err != nil {
		return err
	}
	head, err := s.Store.Head(ctx, release)
	if err != nil {
		return err
	}
	signed, err := head.Parse()
	if err != nil {
		return fault.Refused.New("%s@%s is damaged in storage: %w", sk.Name, release.Version, err)
	}
	content, err := s.Store.Content(ctx, release)
	if err != nil {
		return err
	}
	answer := api.Info{
		Name:         sk.Name,
		Version:      release.Version.String(),
		Description:  signed.Config.Description,
		License:      signed.Config.License,
		Category:     content.Category,
		Keywords:     content.Keywords,
		Archived:     sk.Archived,
		Dependencies: signed.Config.Dependencies,
		Source:       api.Source{URL: signed.Origin.URL, Commit: signed.Origin.Commit, Tag: signed.Origin.Tag, Path: signed.Origin.Path},
		Published:    release.Published,
		Digest:       release.Digest,
		Content:      release.Layer,
		Files:        content.Files,
		Status:       release.Status,
		Statuses:     sk.Statuses,
	}
	answer.Renamed = sk.Renamed
	if doc, err := skill.Parse(content.Doc, signed.Config.Name); err == nil {
		answer.Tokens = skill.CostOf(signed.Config.Name, answer.Description, doc.Body)
	}
	if answer.Capabilities, err = s.Store.Capabilities(ctx, sk.Name, release.Layer); err != nil {
		return err
	}
	own, publishers, err := s.Store.SignedBy(ctx, release, head, s.Signers)
	if err != nil {
		return err
	}
	answer.Signers = append(append([]string{}, own...), publishers...)
	for _, r := range slices.Backward(sk.Releases) {
		answer.Versions = append(answer.Versions, r.Version.String())
	}
	c.JSON(http.StatusOK, answer)
	return nil
}

// pick returns the skill in the path, and its newest release in ?range=.
func pick(c *gin.Context, caller access.Caller) (*store.Skill, *store.Release, error) {
	name, err := skill.ParseName(c.Param("namespace") + "/" + c.Param("name"))
	if err != nil {
		return nil, nil, fault.Invalid.New("%w", err)
	}
	sk, err := caller.Skill(c.Request.Context(), name)
	if err != nil {
		return nil, nil, err
	} else if sk == nil {
		err := fault.NotFound.New("it has no skill %s", name)
		if like := suggest(caller, []string{name})[name]; like != "" {
			err = fault.Hint(err, "did you mean %s?", like)
		}
		return nil, nil, err
	}
	typed := c.Query("range")
	if channel, ok := sk.Channels[typed]; ok || typed == "latest" {
		typed = channel.Version
	} else if version.IsChannel(typed) {
		return nil, nil, fault.NotFound.New("%s has no channel %.70q", name, typed)
	}
	wanted, err := version.ParseRange(typed)
	if err != nil {
		return nil, nil, fault.Invalid.New("%w", err)
	}
	best := sk.Best(wanted)
	if best == nil {
		return nil, nil, fault.Hint(fault.NotFound.New("no version of %s is in %s; the latest is %s", name, wanted, sk.Latest().Version),
			"`skillpkg info %s` lists them all", name)
	}
	return sk, best, nil
}
