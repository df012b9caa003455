// Package sbom writes a project's skills as a CycloneDX bill of materials.
package sbom

import (
	"cmp"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"github.com/skillpkg/skillpkg/client/lockfile"
	"github.com/skillpkg/skillpkg/internal/skill"
)

// A Project is what a bill of materials describes.
type Project struct {
	Name   string
	Direct []string // the skills that its manifest names
	Skills []Skill
}

// A Skill is a locked entry, with what the manifest and its artifact add.
type Skill struct {
	*lockfile.Entry
	Description, License   string
	RegistryURL, SourceURL string
	PatchFile              string
}

// Write writes CycloneDX 1.6 JSON. It has no time or serial number, so the same project gives the same bytes.
func (p *Project) Write(w io.Writer) error {
	const root = "project" // a skill's reference is its name, which has a slash
	components := []cdx.Component{}
	graph := []cdx.Dependency{{Ref: root, Dependencies: new(append([]string{}, p.Direct...))}}
	for _, s := range p.Skills {
		components = append(components, s.component())
		graph = append(graph, cdx.Dependency{Ref: s.Name, Dependencies: new(append([]string{}, s.Dependencies...))})
	}
	bom := cdx.NewBOM()
	bom.Metadata = &cdx.Metadata{
		Component: &cdx.Component{BOMRef: root, Type: cdx.ComponentTypeApplication, Name: p.Name},
		Tools:     &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "skillpkg"}}},
	}
	bom.Components, bom.Dependencies = &components, &graph
	return cdx.NewBOMEncoder(w, cdx.BOMFileFormatJSON).SetPretty(true).SetEscapeHTML(false).EncodeVersion(bom, cdx.SpecVersion1_6)
}

func (s Skill) component() cdx.Component {
	namespace, name := skill.Split(s.Name)
	c := cdx.Component{
		BOMRef: s.Name, Type: cdx.ComponentTypeLibrary, Group: namespace, Name: name, Version: s.Version.String(),
		Description: s.Description, PackageURL: s.purl(),
		Hashes: &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: s.Content.Hex()}},
	}
	if s.License != "" {
		c.Licenses = &cdx.Licenses{{License: license(s.License)}}
	}
	var references []cdx.ExternalReference
	if source := cmp.Or(s.Git, s.SourceURL); source != "" && s.Source().Kind != lockfile.Local {
		references = append(references, cdx.ExternalReference{Type: cdx.ERTypeVCS, URL: asURL(source)})
	}
	if s.Digest != "" {
		references = append(references, cdx.ExternalReference{Type: cdx.ERTypeDistribution, URL: cmp.Or(s.RegistryURL, "oci://"+s.OCI),
			Hashes: &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: s.Digest.Hex()}}})
	}
	if references != nil {
		c.ExternalReferences = &references
	}
	if s.PatchFile != "" {
		c.Pedigree = &cdx.Pedigree{Patches: &[]cdx.Patch{{Type: cdx.PatchTypeUnofficial, Diff: &cdx.Diff{URL: (&url.URL{Path: s.PatchFile}).String()}}}}
	}
	var properties []cdx.Property
	for _, p := range [][2]string{{"source", string(s.Source().Kind)}, {"path", s.Path}, {"commit", s.Commit}, {"as", s.As}, {"patch", string(s.Patch)}, {"signers", strings.Join(s.Signers, ", ")}} {
		if p[1] != "" {
			properties = append(properties, cdx.Property{Name: "skillpkg:" + p[0], Value: p[1]})
		}
	}
	c.Properties = &properties
	return c
}

// license gives a common SPDX identifier as one. The field is free text, and the schema refuses any other id.
func license(text string) *cdx.License {
	ids := strings.Fields(`MIT MIT-0 Apache-2.0 BSD-2-Clause BSD-3-Clause 0BSD ISC MPL-2.0 Unlicense CC0-1.0 CC-BY-4.0 CC-BY-SA-4.0 CC-BY-NC-4.0
		GPL-2.0-only GPL-2.0-or-later GPL-3.0-only GPL-3.0-or-later LGPL-3.0-only LGPL-3.0-or-later AGPL-3.0-only AGPL-3.0-or-later`)
	if at := slices.IndexFunc(ids, func(id string) bool { return strings.EqualFold(id, text) }); at >= 0 {
		return &cdx.License{ID: ids[at]}
	}
	return &cdx.License{Name: text}
}

// purl returns a package URL. Skills have no type of their own.
func (s Skill) purl() string {
	namespace, name := skill.Split(s.Name)
	generic := "pkg:generic/" + escape(namespace) + "/" + escape(name) + "@" + escape(s.Version.String())
	switch s.Source().Kind {
	case lockfile.Registry:
		return generic + "?repository_url=" + escape(s.RegistryURL)
	case lockfile.OCI:
		return "pkg:oci/" + escape(s.OCI[strings.LastIndexByte(s.OCI, '/')+1:]) + "@" + escape(string(s.Digest)) + "?repository_url=" + escape(s.OCI)
	case lockfile.Git:
		if generic += "?vcs_url=" + escape("git+"+asURL(s.Git)+"@"+s.Commit); s.Path != "." {
			generic += "#" + strings.ReplaceAll(escape(s.Path), "%2F", "/")
		}
	}
	return generic
}

// asURL writes a git address as the URL that the schema wants, which git's host:path and a bare path are not.
func asURL(address string) string {
	switch {
	case strings.Contains(address, "://"):
		if u, err := url.Parse(address); err == nil {
			return u.String()
		}
		return url.PathEscape(address) // an OCI annotation can hold anything
	case strings.HasPrefix(address, "/") || filepath.IsAbs(address):
		return (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(address))}).String()
	case !strings.Contains(address, ":"):
		return (&url.URL{Path: address}).String()
	}
	end := strings.Index(address, "]:") + 1 // of an IPv6 address
	host, dir, _ := strings.Cut(address[end:], ":")
	return "ssh://" + address[:end] + host + (&url.URL{Path: path.Join("/", dir)}).EscapedPath()
}

func escape(s string) string {
	return strings.NewReplacer("+", "%20", "%3A", ":").Replace(url.QueryEscape(s))
}
