package store

import (
	"testing"
	"time"
)

// BenchmarkBrowse asks what the catalog does of 100,000 skills in 1,000
// namespaces, with five versions each. One skill in ten needs team0/s0.
func BenchmarkBrowse(b *testing.B) {
	ctx := b.Context()
	check := func(_ any, err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	s, err := Open(ctx, b.TempDir(), "key")
	check(nil, err)
	defer s.Close()
	const numbers = `WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 99999) `
	for _, query := range []string{
		numbers + `INSERT INTO namespaces (name, public, changed) SELECT 'team' || i, TRUE, 1 FROM n WHERE i < 1000`,
		`INSERT INTO repos (id, namespace, url, remote, snapshots, tag_prefix) VALUES ('r', 'team0', '', '', FALSE, '')`,
		`INSERT INTO layers (digest, category, keywords, files, doc) VALUES ('l', '', '[]', '[]', '')`,
		numbers + `INSERT INTO skills (name, namespace, repo, latest, archived, seen, path, essence, changed, released)
			SELECT 'team' || (i / 100) || '/s' || i, 'team' || (i / 100), 'r', '1.4.0', FALSE, '', '', '', i + 1, i * 7919 % 100000 FROM n`,
		`WITH v (minor) AS (VALUES (0), (1), (2), (3), (4))
			INSERT INTO releases (skill, version, digest, config_digest, layer, dependencies, published, manifest, config)
			SELECT name, '1.' || minor || '.0', '', '', 'l', CASE WHEN changed % 10 = 0 THEN '{"team0/s0":"^1"}' ELSE '' END,
			released - 4 + minor, '{}', '{}' FROM skills CROSS JOIN v`,
		`UPDATE registry SET changes = 100000`,
	} {
		check(s.writer.ExecContext(ctx, query))
	}
	check(nil, s.Refresh(ctx))
	start := time.Now()
	check(s.NamespaceCounts(ctx, s.Public))
	b.Logf("the first load took %v", time.Since(start))
	sk, err := s.Skill(ctx, "team0/s0")
	check(nil, err)
	for name, ask := range map[string]func(){
		"recent":     func() { check(s.Recent(ctx, RecentQuery{}, s.Public)) },
		"namespaces": func() { check(s.NamespaceCounts(ctx, s.Public)) },
		"dependents": func() { check(s.Dependents(ctx, sk.Name, s.Public)) },
		"downloads":  func() { check(s.Downloads(ctx, sk, 90)) },
		"count":      func() { s.CountDownload(sk.Latest()) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				ask()
			}
		})
	}
}
