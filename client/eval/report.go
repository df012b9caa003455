package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/prompt"
	"github.com/skillpkg/skillpkg/client/runner"
	"github.com/skillpkg/skillpkg/internal/artifact"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// Options say how to evaluate.
type Options struct {
	Confine   func(*runner.Call) error // sets a call in a project; nil leaves it in the skill's folder
	NoSandbox bool
	Confirm   func(question string, evidence ...string) bool // nil if there is no one to ask
	Model     *Model                                         // nil skips the trigger cases
	Installed []prompt.Skill                                 // neighbours besides the siblings
	Results   string                                         // the folder of saved reports
	Baseline  string                                         // a file of reports, or a saved version
}

// A Report is what came of evaluating one skill.
type Report struct {
	Name        string    `json:"name"`
	Version     string    `json:"version"`
	Model       string    `json:"model,omitempty"`
	Examples    []Example `json:"examples"`
	Triggers    *Triggers `json:"triggers,omitempty"`
	Skipped     []string  `json:"skipped,omitempty"`
	Regressions []string  `json:"regressions,omitempty"`
	Saved       string    `json:"saved,omitempty"`
}

// Err says why the evaluation failed. A model's wrong pick fails it only against a baseline.
func (r *Report) Err() error {
	switch {
	case len(r.Regressions) > 0:
		return fault.Detail(fmt.Errorf("%s: worse than the baseline", r.Name), r.Regressions...)
	case slices.ContainsFunc(r.Examples, func(e Example) bool { return !e.Passed }):
		return fmt.Errorf("%s: not every example passed", r.Name)
	case r.Triggers != nil && r.Triggers.Errors > 0:
		return fmt.Errorf("%s: %d of %d trigger cases got no usable reply", r.Name, r.Triggers.Errors, len(r.Triggers.Cases))
	}
	return nil
}

// Run evaluates a skill, holds the report against the baseline, and saves it.
func (s *Skill) Run(ctx context.Context, o Options) (r *Report, err error) {
	r = &Report{Name: s.Name, Version: s.Version, Examples: []Example{}}
	if o.Model != nil && len(s.cases) > 0 {
		r.Model = o.Model.Name
	}
	var baseline *Report
	var baselineFile string
	if o.Baseline != "" && len(s.examples)+len(s.cases) > 0 {
		if baseline, baselineFile, err = s.baseline(o, r.Model); err != nil {
			return nil, err
		}
	}
	if s.Config.Run == nil {
		r.Skipped = append(r.Skipped, "examples: skill.toml has no [run]")
	} else if len(s.examples) == 0 {
		r.Skipped = append(r.Skipped, "examples: there is no examples/*.json")
	}
	for _, e := range s.examples {
		result, err := s.runExample(ctx, e, o)
		if err != nil {
			return nil, err
		}
		r.Examples = append(r.Examples, result)
	}
	if o.Model == nil {
		r.Skipped = append(r.Skipped, "trigger cases: no endpoint (--endpoint or SKILLPKG_EVAL_ENDPOINT)")
	} else if len(s.cases) == 0 {
		r.Skipped = append(r.Skipped, "trigger cases: there are none in evals/triggers.json or evals/evals.json")
	} else if r.Triggers, err = s.triggers(ctx, o.Model, o.Installed); err != nil {
		return nil, err
	}
	if baseline != nil {
		r.Regressions = r.regressions(baseline)
	}
	// A second try must meet the same baseline, and an outage must not wipe out figures.
	file := s.savedAs(o.Results, r.Version, r.Model)
	if len(r.Regressions) > 0 && file == baselineFile || r.Triggers != nil && r.Triggers.Errors > 0 || len(r.Examples) == 0 && r.Triggers == nil {
		return r, nil
	}
	r.Saved = file
	return r, r.save()
}

// savedAs keeps skills of one name in different folders apart.
func (s *Skill) savedAs(results, version, model string) string {
	folder := s.Name + "-" + artifact.DigestOf([]byte(s.Dir)).Hex()[:8]
	return filepath.Join(results, folder, version, cmp.Or(url.QueryEscape(model), "no-model")+".json")
}

func (r *Report) save() error {
	data, err := json.MarshalIndent([]*Report{r}, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(r.Saved), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(r.Saved), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(append(data, '\n'))
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), r.Saved)
}

func (s *Skill) baseline(o Options, model string) (*Report, string, error) {
	file, err := filepath.Abs(o.Baseline)
	if err != nil {
		return nil, "", err
	}
	if info, err := os.Stat(file); err != nil || info.IsDir() {
		file = s.savedAs(o.Results, strings.TrimPrefix(o.Baseline, "v"), model)
	}
	var reports []Report
	if err := readJSON(file, &reports); os.IsNotExist(err) {
		err := fault.NotFound.New("%s: the baseline %s is no file, nor a version saved for model %s", s.Name, o.Baseline, cmp.Or(model, noSkill))
		return nil, "", fault.Hint(err, "run `skillpkg eval` at that version first")
	} else if err != nil {
		return nil, "", err
	}
	i := slices.IndexFunc(reports, func(r Report) bool { return r.Name == s.Name })
	if i < 0 {
		return nil, "", fault.Hint(fault.NotFound.New("the baseline %s has no report for %s", o.Baseline, s.Name), "write one with `skillpkg eval --json`")
	}
	return &reports[i], file, nil
}

// regressions lists what passed in the baseline and does not now. Cases that were added or removed do not count.
func (r *Report) regressions(baseline *Report) (found []string) {
	if len(baseline.Examples) > 0 && len(r.Examples) == 0 {
		found = append(found, "the baseline ran examples, and none ran now")
	}
	for _, e := range r.Examples {
		if !e.Passed && slices.ContainsFunc(baseline.Examples, func(old Example) bool { return old.File == e.File && old.Passed }) {
			found = append(found, e.File+" passed in "+baseline.Version)
		}
	}
	if baseline.Triggers == nil {
		return found
	} else if r.Triggers == nil {
		return append(found, "the baseline ran trigger cases, and none ran now")
	}
	for _, c := range r.Triggers.Cases {
		if !c.Passed && c.Error == "" && slices.ContainsFunc(baseline.Triggers.Cases, func(old Case) bool { return old.Prompt == c.Prompt && old.Passed }) {
			found = append(found, fmt.Sprintf("%.100q was right in %s, and now picks %s", c.Prompt, baseline.Version, c.Picked))
		}
	}
	return found
}
