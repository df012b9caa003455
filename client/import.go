package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/skillpkg/skillpkg/client/importer"
	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/fault"
)

// ImportOptions say which files of other skill managers to import.
type ImportOptions struct {
	Options
	Files         []string // with none, those that the project has
	AllowUnsigned bool
}

// An ImportReport is a Report with what was read, and what was left behind.
type ImportReport struct {
	*Report
	Files   []string  `json:"files"`
	Skipped []Skipped `json:"skipped"`
}

// Skipped is something that an import could not carry over.
type Skipped struct {
	File, What string // What is empty for the whole file
	Err        error
}

// MarshalJSON gives the reason with its details and hints.
func (s Skipped) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		File    string   `json:"file"`
		What    string   `json:"what,omitempty"`
		Reason  string   `json:"reason"`
		Details []string `json:"details,omitempty"`
		Hints   []string `json:"hints,omitempty"`
	}{s.File, s.What, s.Err.Error(), fault.Details(s.Err), fault.Hints(s.Err)})
}

// Problem returns it all as one error.
func (s Skipped) Problem() error {
	if s.What == "" {
		return s.Err
	}
	return fmt.Errorf("%s: %s is not carried over: %w", s.File, s.What, s.Err)
}

// An importJob turns other tools' wants into dependencies.
type importJob struct {
	*job
	granted bool
	skipped []Skipped

	answers     map[string]bool           // whether the user trusts a source
	unreachable map[lockfile.Source]error // so that each costs one time-out
	vetted      map[string]error          // by pin: whether a skill's folders can be taken over
	located     map[string]bool           // of two wants for one skill, the first is pinned
	carried     int
}

// An arrival is one skill on its way in.
type arrival struct {
	addition
	file, label string
	formerly    string // the folder that the other tool gave it, if known
	drift       error  // upstream is no longer what the file records
}

// Import adds what other skill managers' files list to the manifest, locks it
// at the commits and digests that they record, and takes over the installed
// folders that match. What cannot come along is reported, and the rest goes on.
// If nothing can, the report comes with an error.
func (p *Project) Import(ctx context.Context, opts ImportOptions) (*ImportReport, error) {
	files, err := p.importFiles(opts.Files)
	if err != nil {
		return nil, err
	}
	result := &ImportReport{Report: &Report{}}
	unreadable := 0
	for _, f := range files {
		if result.Files = append(result.Files, f.name); f.err != nil {
			unreadable++
		}
	}
	if unreadable == len(files) {
		return nil, files[0].err
	}
	report, err := p.run(ctx, opts.Options, func(j *job) error {
		in := &importJob{job: j, granted: opts.AllowUnsigned, skipped: []Skipped{},
			answers: map[string]bool{}, located: map[string]bool{}, unreachable: map[lockfile.Source]error{}, vetted: map[string]error{}}
		err := in.run(ctx, files)
		result.Skipped = in.skipped
		return err
	})
	result.Report = cmp.Or(report, result.Report)
	return result, err
}

func (j *importJob) run(ctx context.Context, files []importFile) error {
	j.strict, j.pinned, j.takeOver = true, map[string]*candidate{}, map[string]string{}
	for _, f := range files {
		if !j.granted && j.Asker == nil && slices.ContainsFunc(f.Wants, j.needsTrust) {
			return fault.Hint(fault.Refused.New("%s lists skills that no signature you trust covers", f.name),
				"if you trust their sources, run `skillpkg import%s --allow-unsigned`; the lockfile still pins every byte", j.globalFlag())
		}
	}
	var arrivals []arrival
	for _, f := range files {
		if f.err != nil {
			j.skip(f.name, "", f.err)
		}
		for _, s := range f.Skipped {
			j.skip(f.name, s.What, errors.New(s.Why))
		}
		for _, w := range f.Wants {
			found, err := j.locate(ctx, f, w)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err != nil {
				j.skip(f.name, w.Label, err)
			}
			arrivals = append(arrivals, found...)
		}
	}
	if err := j.addAgents(files, arrivals); err != nil {
		return err
	}
	// A fault that the project has already is no arrival's.
	if err := j.try(ctx, nil); err != nil {
		return err
	}
	if j.admitSome(ctx, arrivals); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if j.carried == 0 {
		return errors.New("no skill was carried over")
	}
	return nil
}

// needsTrust reports whether a want's source is one that the manifest does not yet accept unsigned.
func (j *importJob) needsTrust(w importer.Want) bool {
	return w.Local == "" && !slices.ContainsFunc(j.manifest.Names(), func(name string) bool {
		d := j.manifest.Dependencies[name]
		return d.Unsigned && d.Git == w.Git && d.OCI == w.OCI
	})
}

func (j *importJob) skip(file, what string, err error) {
	j.skipped = append(j.skipped, Skipped{file, what, err})
}

// admitSome enters as many arrivals as go together, halving a batch that fails.
func (j *importJob) admitSome(ctx context.Context, batch []arrival) {
	if len(batch) == 0 || ctx.Err() != nil {
		return
	}
	before, eager := maps.Clone(j.manifest.Dependencies), len(j.eager)
	err := j.try(ctx, batch)
	if err == nil {
		j.carried += len(batch)
		for _, a := range batch {
			if _, had := before[a.name]; !had {
				j.warnOfArrival(a)
			}
		}
		return
	}
	j.manifest.Dependencies, j.eager = before, j.eager[:eager]
	if len(batch) == 1 {
		if batch[0].drift != nil {
			err = fmt.Errorf("upstream has changed since it was installed, and %w", err)
		}
		j.skip(batch[0].file, batch[0].label, err)
		return
	}
	j.admitSome(ctx, batch[:len(batch)/2])
	j.admitSome(ctx, batch[len(batch)/2:])
}

// try enters arrivals in the manifest, and checks that it could then be installed.
func (j *importJob) try(ctx context.Context, batch []arrival) error {
	for _, a := range batch {
		// What the project has already stays as it is.
		if d, known := j.manifest.Dependencies[a.name]; known && j.sourceFor(a.name, d) == j.sourceFor(a.name, a.Dependency) {
			continue
		}
		if err := j.enter(a.addition, a.As); err != nil {
			return err
		}
		delete(j.narrow, a.name) // the other tool set no bound
	}
	lock, err := j.lock(ctx)
	if err != nil {
		return err
	}
	if err := checkFolderNames(lock); err != nil {
		return err
	}
	return j.vet(ctx, lock)
}

// offerPinned makes an imported commit or digest the one candidate of its
// skill. It returns the names that are still to be listed.
func (c *catalog) offerPinned(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		offer := c.pinned[name]
		if offer == nil || c.lockedEntry(name) != nil || !c.suits(&offer.entry, c.want(name)) {
			return false
		}
		c.candidates[name] = []*candidate{offer}
		c.inherit(offer)
		return true
	})
}
