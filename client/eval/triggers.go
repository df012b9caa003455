package eval

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/skillpkg/skillpkg/client/prompt"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// A Case is a prompt that should or should not pick the skill, and what came of it.
type Case struct {
	Prompt string `json:"prompt"`
	Should bool   `json:"should"`
	Picked string `json:"picked,omitempty"` // a name or "(none)"; empty after an error
	Passed bool   `json:"passed"`
	Error  string `json:"error,omitempty"`
}

// Triggers is how well a model told when to use a skill. Errors count towards no figure.
type Triggers struct {
	Neighbours []string       `json:"neighbours"`
	Precision  *float64       `json:"precision"` // nil if the skill was never picked
	Recall     *float64       `json:"recall"`    // nil if no should-case got an answer
	Errors     int            `json:"errors"`
	Confusions map[string]int `json:"confusions"` // what was picked in the skill's place
	Cases      []Case         `json:"cases"`
}

func (s *Skill) readCases() error {
	var triggers map[string][]string
	var guide struct{ Evals []struct{ Prompt string } }
	if err := readJSON(filepath.Join(s.Dir, "evals", "triggers.json"), &triggers); err != nil && !os.IsNotExist(err) {
		return fault.Hint(err, `write it as {"should": ["a prompt"], "should_not": ["another"]}`)
	}
	if err := readJSON(filepath.Join(s.Dir, "evals", "evals.json"), &guide); err != nil && !os.IsNotExist(err) {
		return err
	}
	for key := range triggers {
		if key != "should" && key != "should_not" {
			return fault.Invalid.New(`evals/triggers.json has %q; its keys are "should" and "should_not"`, key)
		}
	}
	should := triggers["should"]
	for _, e := range guide.Evals {
		should = append(should, e.Prompt)
	}
	seen := map[string]bool{}
	for i, text := range slices.Concat(should, triggers["should_not"]) {
		c := Case{Prompt: strings.TrimSpace(text), Should: i < len(should)}
		switch earlier, repeated := seen[c.Prompt]; {
		case c.Prompt == "":
			return fault.Invalid.New("a case in evals/ has no prompt")
		case !repeated:
			seen[c.Prompt], s.cases = c.Should, append(s.cases, c)
		case earlier != c.Should:
			return fault.Invalid.New("evals/ says that %.100q both should and should not pick the skill", c.Prompt)
		}
	}
	return nil
}

const atOnce = 4

func (s *Skill) triggers(ctx context.Context, m *Model, installed []prompt.Skill) (*Triggers, error) {
	// Agents key skills by bare name, so the first of a name is the one offered.
	offered := slices.Concat([]prompt.Skill{{Name: s.Name, Description: s.Description}}, s.Siblings, installed)
	slices.SortStableFunc(offered, func(a, b prompt.Skill) int { return strings.Compare(a.Name, b.Name) })
	offered = slices.CompactFunc(offered, func(a, b prompt.Skill) bool { return a.Name == b.Name })
	t := &Triggers{Neighbours: []string{}, Confusions: map[string]int{}, Cases: slices.Clone(s.cases)}
	for i, o := range offered {
		// Nothing marks out the skill under test, and no local path leaves the machine.
		if offered[i] = (prompt.Skill{Name: o.Name, Description: o.Description}); o.Name != s.Name {
			t.Neighbours = append(t.Neighbours, o.Name)
		}
	}
	list, names := prompt.Render(offered, prompt.XML), append([]string{s.Name}, t.Neighbours...)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i := range t.Cases {
		group.Go(func() (err error) {
			c := &t.Cases[i]
			if c.Picked, err = m.pick(ctx, list, names, c.Prompt); errors.Is(err, errRejected) {
				return fault.Hint(err, "check --endpoint (it often ends in /v1), --model and SKILLPKG_EVAL_KEY")
			} else if err != nil {
				c.Error = err.Error()
			}
			c.Passed = err == nil && c.Should == (c.Picked == s.Name)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var hits, misses, strays int
	for _, c := range t.Cases {
		switch {
		case c.Error != "":
			t.Errors++
		case c.Should && c.Passed:
			hits++
		case c.Should:
			misses++
			t.Confusions[c.Picked]++
		case !c.Passed:
			strays++
		}
	}
	t.Precision, t.Recall = ratio(hits, hits+strays), ratio(hits, hits+misses)
	return t, nil
}

func ratio(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}
