package server

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/skill"
	"github.com/skillpkg/skillpkg/registry/access"
	"github.com/skillpkg/skillpkg/registry/store"
	"github.com/skillpkg/skillpkg/resolver/version"
)

func (s *Server) setStatus(c *gin.Context, caller access.Caller) error {
	ctx := c.Request.Context()
	change, err := decode[api.StatusChange](c)
	if err != nil {
		return err
	}
	sk, err := skillToChange(ctx, caller, change.Name)
	if err != nil {
		return err
	}
	name := sk.Name
	reason, err := reasonOf(change)
	if err != nil {
		return err
	}
	release, err := releaseOf(sk, change.Version)
	if err != nil {
		return err
	}
	report := api.StatusReport{Name: name, Version: release.Version.String()}
	if report.Status, err = s.Store.SetStatus(ctx, caller.Actor(), release, change.Action, reason); err != nil {
		return err
	}
	s.Log.Info("status changed", "skill", name, "version", report.Version, "action", change.Action, "undo", change.Undo, "reason", reason)
	if change.Action == api.Revoke {
		same, err := s.Store.SameContent(ctx, release)
		if err != nil {
			return err
		}
		report.SameContent = slices.DeleteFunc(same, func(other string) bool {
			namespace, _ := skill.Split(other)
			return !caller.CanRead(namespace)
		})
	}
	c.JSON(http.StatusOK, report)
	return nil
}

// skillToChange returns a skill, if the caller may publish it.
func skillToChange(ctx context.Context, caller access.Caller, typed string) (*store.Skill, error) {
	name, err := skill.ParseName(typed)
	if err != nil {
		return nil, fault.Invalid.New("%w", err)
	}
	namespace, _ := skill.Split(name)
	if err := caller.RequirePublish(namespace); err != nil {
		return nil, err
	}
	sk, err := caller.Skill(ctx, name)
	if err == nil && sk == nil {
		err = fault.NotFound.New("it has no skill %s", name)
	}
	return sk, err
}

func releaseOf(sk *store.Skill, number string) (*store.Release, error) {
	v, err := version.Parse(number)
	if err != nil {
		return nil, fault.Invalid.New("%w", err)
	}
	if release := sk.Version(v); release != nil {
		return release, nil
	}
	return nil, fault.Hint(fault.NotFound.New("%s has no version %s", sk.Name, v), "`skillpkg info %s` lists them all", sk.Name)
}

// reasonOf returns a change's reason on one line, or "" for an undo.
func reasonOf(change api.StatusChange) (string, error) {
	switch reason := strings.Join(strings.Fields(change.Reason), " "); {
	case change.Undo && change.Action == api.Revoke:
		return "", fault.Hint(fault.Invalid.New("a revocation cannot be undone"), "publish the same files as a new version")
	case change.Undo:
		return "", nil
	case reason == "":
		return "", fault.Invalid.New("the reason is empty; users will want one")
	case utf8.RuneCountInString(reason) > api.MaxReason:
		return "", fault.TooLarge.New("the reason is over the limit of %d characters", api.MaxReason)
	case strings.ContainsFunc(reason, unicode.IsControl):
		return "", fault.Invalid.New("the reason holds a control character")
	default:
		return reason, nil
	}
}
