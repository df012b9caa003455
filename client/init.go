package client

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/skillpkg/skillpkg/client/agent"
	"github.com/skillpkg/skillpkg/client/installer"
	"github.com/skillpkg/skillpkg/client/manifest"
	"github.com/skillpkg/skillpkg/internal/fault"
	"github.com/skillpkg/skillpkg/internal/text"
	"github.com/skillpkg/skillpkg/internal/trust"
)

// InitOptions say what a new manifest holds.
type InitOptions struct {
	Registry string   // the default registry's URL, if any
	Key      string   // the fingerprint or public key file that the registry must match
	Agents   []string // if none, those that the project shows signs of
}

// Init writes a manifest, or adds to one that exists, and returns it.
func (p *Project) Init(ctx context.Context, opts InitOptions) (*manifest.Manifest, error) {
	return p.Edit(ctx, func(m *manifest.Manifest) error {
		p.keepAgents(m)
		if err := addAgents(m, opts.Agents); err != nil {
			return err
		}
		if _, err := p.agentDirs(m); err != nil {
			return err
		}
		if len(m.Agents) == 0 {
			m.Agents = p.detectAgents()
		}
		if opts.Registry == "" {
			return nil
		}
		return p.PinRegistry(ctx, m, manifest.DefaultRegistry, opts.Registry, opts.Key)
	})
}

// keepAgents writes down the agents that have a project's skills though the
// manifest names none, so that naming another does not take the skills from them.
func (p *Project) keepAgents(m *manifest.Manifest) {
	if len(m.Agents) == 0 && len(m.Dependencies) > 0 {
		m.Agents = p.detectAgents()
	}
}

func addAgents(m *manifest.Manifest, ids []string) error {
	for _, id := range ids {
		a, err := agent.Find(id)
		if err != nil {
			return err
		}
		if !slices.Contains(m.Agents, a.ID) {
			m.Agents = append(m.Agents, a.ID)
		}
	}
	return nil
}

// Edit changes the manifest alone, under the project's lock, and returns it.
func (p *Project) Edit(ctx context.Context, change func(*manifest.Manifest) error) (*manifest.Manifest, error) {
	w, err := p.openWorkspace(ctx)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	m, file, err := p.readManifest()
	if err != nil {
		return nil, err
	}
	if err := change(m); err != nil {
		return nil, err
	}
	data, err := m.Encode()
	if err != nil {
		return nil, err
	}
	if err := file.replace(w, data); err != nil {
		return nil, err
	}
	_, err = w.Commit()
	return m, err
}

func (p *Project) openWorkspace(ctx context.Context) (*installer.Workspace, error) {
	return installer.Open(ctx, p.Root, func() { p.progress("waiting for another skillpkg in this project") })
}

// PinRegistry asks the registry at url for its keys, and enters both in m
// under name. expected, if set, is a fingerprint or a public key file, and
// only that key is pinned. Without it, pinned keys are never changed.
func (p *Project) PinRegistry(ctx context.Context, m *manifest.Manifest, name, url, expected string) error {
	c, err := p.Settings.Connect(url)
	if err != nil {
		return err
	}
	r := m.Registries[name]
	if r.URL != "" && strings.TrimRight(r.URL, "/") != c.URL {
		return fault.Hint(fmt.Errorf("%s already has the registry %q, at %s", manifest.FileName, name, r.URL), "if it has moved, edit its url there")
	}
	want, err := fingerprint(expected)
	if err != nil {
		return err
	}
	offered, err := c.Keys(ctx)
	if fault.KindOf(err) == fault.NotFound {
		return fault.Hint(fault.NotFound.New("there is no skillpkg registry at %s", c.URL),
			"give the address of its front page; a git repository needs none: `skillpkg install%s URL`", p.globalFlag())
	} else if err != nil {
		return err
	}
	keys, err := manifest.Registry{Keys: offered}.PublicKeys()
	if err != nil {
		return fmt.Errorf("registry %s: %w", c.URL, err)
	}
	isPinned := func(k *trust.Key) bool { return slices.Contains(r.Keys, k.String()) }
	switch match := slices.IndexFunc(keys, func(k *trust.Key) bool { return k.Fingerprint() == want }); {
	case want != "" && match < 0:
		return fault.Hint(fault.Refused.New("registry %s signs with %s, not with %s", c.URL, keys[0].Fingerprint(), want),
			"check the address, and ask the registry's operator for its fingerprint")
	case want != "":
		keys = keys[match : match+1]
	case slices.ContainsFunc(keys, isPinned):
		return nil
	case len(r.Keys) > 0:
		return fault.Hint(fault.Refused.New("registry %s signs with %s, which %s does not pin", c.URL, keys[0].Fingerprint(), manifest.FileName),
			"confirm the new fingerprint with the registry's operator, then give it with --key")
	}
	r.URL = c.URL
	for _, k := range keys {
		if !isPinned(k) {
			r.Keys = append(r.Keys, k.String())
		}
	}
	m.Registries[name] = r
	return nil
}

func fingerprint(keyOrFile string) (string, error) {
	if prefix, digits, _ := strings.Cut(keyOrFile, ":"); strings.EqualFold(prefix, "SHA256") {
		return "SHA256:" + strings.TrimRight(digits, "= "), nil
	}
	if keyOrFile == "" {
		return "", nil
	}
	data, err := os.ReadFile(keyOrFile)
	if err != nil {
		return "", fault.Usage.New("--key is neither a fingerprint (SHA256:…) nor a file: %w", err)
	}
	content, err := text.Decode(data)
	if err != nil {
		return "", err
	}
	key, err := trust.ParseKey(content)
	if err != nil {
		return "", fmt.Errorf("%s: %w", keyOrFile, err)
	}
	return key.Fingerprint(), nil
}
