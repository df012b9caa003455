package author

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// findNamespace asks the registry, if there is one, where it puts the repository's skills.
func (p *Publication) findNamespace(ctx context.Context, namespace string) error {
	if p.registry == nil {
		return nil
	}
	all, err := p.registry.Progress(ctx, api.ProgressRequest{RepoRef: api.RepoRef{URL: p.URL, Namespace: namespace}})
	switch {
	case err != nil:
		return err
	case len(all) > 1:
		return fault.Hint(fault.Usage.New("%d namespaces follow %s", len(all), p.URL), "say which to wait for, as in --namespace %s", all[0].Namespace)
	case len(all) == 1:
		p.before, p.Namespace = all[0], all[0].Namespace
	case namespace != "":
		return fault.Hint(fault.NotFound.New("namespace %s does not follow %s, or is private", namespace, p.URL), "see `skillpkg repo list`, or `skillpkg login`")
	}
	return nil
}

// versions returns what the repository has published under these bare names.
func (p *Publication) versions(ctx context.Context, repo api.Progress, names []string) ([]api.Skill, error) {
	owned := slices.DeleteFunc(slices.Clone(repo.Owns), func(name string) bool { return !slices.Contains(names, bare(name)) })
	if len(owned) == 0 {
		return nil, nil
	}
	answer, err := p.registry.Versions(ctx, owned)
	return slices.DeleteFunc(answer.Skills, func(sk api.Skill) bool { return !slices.Contains(owned, sk.Name) }), err
}

// Await gives each skill its page or the registry's reason for skipping it,
// which is an error. With a publisher's token the registry syncs at once;
// otherwise Await calls waiting, and waits for a poll or a webhook.
func (p *Publication) Await(ctx context.Context, patience time.Duration, waiting func()) error {
	late := fault.Hint(fmt.Errorf("tag %s is pushed, but the registry has not indexed it after %s", p.Tag, patience),
		"it will at its next poll; `skillpkg repo sync %s` asks for one now", p.Namespace)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, late)
	defer cancel()
	request := api.ProgressRequest{RepoRef: api.RepoRef{URL: p.URL, Namespace: p.Namespace}, Tag: p.Tag, Sync: true}
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		switch settled, err := p.look(ctx, request); {
		case settled:
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return fmt.Errorf("tag %s is pushed, but: %w", p.Tag, err)
		case request.Sync:
			request.Sync = false
			waiting()
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

func (p *Publication) look(ctx context.Context, request api.ProgressRequest) (settled bool, err error) {
	all, err := p.registry.Progress(ctx, request)
	if err != nil {
		return false, err
	} else if len(all) == 0 {
		return false, errors.New("the registry no longer follows the repository")
	}
	repo := all[0]
	if repo.Fresh && repo.Error != "" {
		return false, fmt.Errorf("the registry's sync failed: %s", repo.Error)
	}
	var names []string
	for _, s := range p.Skills {
		names = append(names, s.Name)
	}
	published, err := p.versions(ctx, repo, names)
	if err != nil {
		return false, err
	}
	missing := len(p.Skills)
	for _, sk := range published {
		if slices.Contains(sk.Versions, p.Version) {
			s := &p.Skills[slices.Index(names, bare(sk.Name))]
			s.Page = p.registry.URL + "/skills/" + url.PathEscape(p.Namespace) + "/" + url.PathEscape(s.Name)
			missing--
		}
	}
	// Problems are recorded as a sync ends, so one of this tag's shows that its turn has been.
	seen := repo.Synced.After(p.before.Synced) && slices.ContainsFunc(repo.Problems, func(problem api.Problem) bool { return problem.Tag == p.Tag })
	if missing == 0 || !repo.Fresh && !seen {
		return missing == 0, nil
	}
	for i := range p.Skills {
		if s := &p.Skills[i]; s.Page == "" {
			s.Skipped = reason(repo.Problems, s.Path)
		}
	}
	return true, fault.Hint(fmt.Errorf("tag %s is pushed, but the registry skipped %d of its %d skills", p.Tag, missing, len(p.Skills)),
		"mend the cause, then `skillpkg publish patch`")
}

// reason returns the problem of the whole tag, else the last of the skill in dir.
func reason(problems []api.Problem, dir string) string {
	why := "the registry gave no reason; see `skillpkg repo list`"
	for _, problem := range problems {
		if problem.Path == dir || problem.Path != "" && dir != "." && path.Dir(problem.Path) == dir {
			why = problem.Message
		}
	}
	for _, problem := range problems {
		if problem.Path == "" {
			why = problem.Message
		}
	}
	return why
}
