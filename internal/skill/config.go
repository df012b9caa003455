package skill

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/internal/tomlfile"
	"github.com/skillpkg/skillpkg/resolver/version"
)

// Limits on skill.toml.
const (
	MaxConfigBytes = 64 << 10
	MaxExcludes    = 200
	MaxRetries     = 10
)

// Categories lists the values that a skill's category may have.
func Categories() []string { return []string{"retrieval", "analysis", "transaction", "generation"} }

// A Config is a skill.toml. The zero value stands for a skill without one.
type Config struct {
	Category string   `toml:"category" json:"category,omitempty"`
	Keywords []string `toml:"keywords" json:"keywords,omitempty"`
	Exclude  []string `toml:"exclude" json:"exclude,omitempty"` // gitignore patterns

	// RenamedFrom is the bare name that the same repository published this skill under before.
	RenamedFrom string `toml:"renamed-from" json:"renamedFrom,omitempty"`

	// Dependencies maps a full name, or the bare name of a sibling, to a range.
	// It is nil only without the table: an empty one turns inference off.
	Dependencies map[string]string `toml:"dependencies" json:"dependencies,omitzero"`

	Run         *Run        `toml:"run" json:"run,omitempty"`
	Permissions Permissions `toml:"permissions" json:"permissions,omitzero"`
}

// Run says how to run a skill's command, which starts in the skill's folder.
type Run struct {
	Command []string `toml:"command" json:"command"`
	Timeout string   `toml:"timeout" json:"timeout,omitempty"` // empty, or valid for time.ParseDuration
	Retries int      `toml:"retries" json:"retries,omitempty"`
}

// Permissions is what a skill's command may do. All is closed unless named.
type Permissions struct {
	Network  bool     `toml:"network" json:"network,omitempty"`
	Read     []string `toml:"read" json:"read,omitempty"` // relative to the project
	Write    []string `toml:"write" json:"write,omitempty"`
	Env      []string `toml:"env" json:"env,omitempty"`
	Approval bool     `toml:"approval" json:"approval,omitempty"` // a person confirms each run
}

// ParseConfig reads and checks a skill.toml. Errors start with "skill.toml",
// so the caller can put the folder in front.
func ParseConfig(data []byte) (*Config, error) {
	if len(data) > MaxConfigBytes {
		return nil, fault.TooLarge.New("%s: larger than the limit of %d KiB", ConfigFile, MaxConfigBytes>>10)
	}
	c := new(Config)
	if err := tomlfile.Decode(ConfigFile, data, c); err != nil {
		return nil, err
	}
	if c.Dependencies == nil {
		// The library makes no map for an empty table, except in a generic one.
		var keys map[string]any
		if err := tomlfile.Decode(ConfigFile, data, &keys); err != nil {
			return nil, err
		}
		for key := range keys {
			if strings.EqualFold(key, "dependencies") {
				c.Dependencies = map[string]string{}
			}
		}
	}
	for _, check := range []func() error{c.checkCategory, c.checkRenamedFrom, c.checkExclude, c.checkDependencies, c.Run.check, c.Permissions.check} {
		if err := check(); err != nil {
			return nil, fault.Invalid.New("%s: %w", ConfigFile, err)
		}
	}
	return c, nil
}

func (c *Config) checkRenamedFrom() (err error) {
	if c.RenamedFrom == "" {
		return nil
	} else if strings.Contains(c.RenamedFrom, "/") {
		return fmt.Errorf("renamed-from is %.100q; give the old name without its namespace", c.RenamedFrom)
	}
	if c.RenamedFrom, err = NormalizeName(c.RenamedFrom); err != nil {
		return fmt.Errorf("renamed-from: %w", err)
	}
	return nil
}

func (c *Config) checkCategory() error {
	c.Category = strings.ToLower(strings.TrimSpace(c.Category))
	if c.Category == "" || slices.Contains(Categories(), c.Category) {
		return nil
	}
	err := fmt.Errorf("category %q is not one of %s", c.Category, strings.Join(Categories(), ", "))
	if near, ok := text.Nearest(c.Category, Categories()); ok {
		return fault.Hint(err, "did you mean %q?", near)
	}
	return err
}

func (c *Config) checkExclude() error {
	if len(c.Exclude) > MaxExcludes {
		return fmt.Errorf("exclude has more than %d patterns", MaxExcludes)
	}
	for _, pattern := range c.Exclude {
		// Skipping a pattern would publish what its author meant to keep back.
		if _, err := path.Match(pattern, ""); err != nil || strings.Contains(pattern, "[:") || strayBackslash(pattern) {
			return fault.Hint(fmt.Errorf("exclude: %q is not a valid pattern", pattern), `patterns are as in .gitignore, with / between folders: "drafts/", "*.psd"`)
		}
	}
	return nil
}

// strayBackslash reports a backslash that escapes a plain character, and so is
// most likely a Windows path separator.
func strayBackslash(pattern string) bool {
	for _, after := range strings.Split(pattern, `\`)[1:] {
		if after != "" && !strings.ContainsAny(after[:1], "*?[]!# -^") {
			return true
		}
	}
	return false
}

// checkDependencies also brings the names into normal form.
func (c *Config) checkDependencies() error {
	if c.Dependencies == nil {
		return nil
	}
	normal := make(map[string]string, len(c.Dependencies))
	for _, key := range slices.Sorted(maps.Keys(c.Dependencies)) {
		parse := NormalizeName
		if strings.Contains(key, "/") {
			parse = ParseName
		}
		name, err := parse(key)
		if err != nil {
			return fmt.Errorf("dependencies: %w", err)
		}
		if _, twice := normal[name]; twice {
			return fmt.Errorf("dependencies: %s is named twice", name)
		}
		normal[name] = strings.TrimSpace(c.Dependencies[key])
		if _, err := version.ParseRange(normal[name]); err != nil {
			return fmt.Errorf("dependency %s: %w", name, err)
		}
	}
	c.Dependencies = normal
	return nil
}

func (r *Run) check() error {
	if r == nil {
		return nil
	}
	if len(r.Command) == 0 || r.Command[0] == "" {
		return fault.Hint(fmt.Errorf("[run] has no command"), `write it as a list: command = ["python3", "scripts/main.py"]`)
	}
	if d, err := time.ParseDuration(r.Timeout); r.Timeout != "" && (err != nil || d <= 0) {
		return fmt.Errorf(`run.timeout %q is not a length of time, such as "60s" or "5m"`, r.Timeout)
	}
	if r.Retries < 0 || r.Retries > MaxRetries {
		return fmt.Errorf("run.retries is %d, not between 0 and %d", r.Retries, MaxRetries)
	}
	return nil
}

func (p *Permissions) check() error {
	for _, name := range slices.Concat(p.Read, p.Write) {
		first, _, _ := strings.Cut(path.Clean(name), "/")
		if name == "" || first == "" || first == ".." || first[0] == '~' || strings.ContainsAny(name, "\\:\x00") {
			return fmt.Errorf("permissions: %q is not a path inside the project, written with /", name)
		}
	}
	notInName := func(r rune) bool { return r > 'z' || !isWord(r) }
	for _, name := range p.Env {
		if name == "" || name[0] <= '9' || strings.ContainsFunc(name, notInName) {
			return fmt.Errorf("permissions.env: %q is not the name of an environment variable", name)
		}
	}
	return nil
}
