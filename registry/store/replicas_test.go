package store

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/testenv"
)

func TestSharedStore(t *testing.T) {
	ctx, at := t.Context(), Location{Database: testenv.Postgres(t), Blobs: testenv.S3(t)}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	open := func(at Location) *Store {
		s, err := OpenAt(ctx, at, func(bool) (string, error) { return "key", nil })
		check(err)
		t.Cleanup(func() { check(s.Close()) })
		return s
	}
	a, b := open(at), open(at)
	repo := &Repo{ID: "r", Repo: api.Repo{Namespace: "oak"}}

	// A replica hears of a change without being asked anything.
	_, moved := b.Cursor()
	go b.Follow(ctx, slog.New(slog.DiscardHandler))
	check(a.SaveRepo(ctx, repo, RepoChange{Public: new(true)}))
	select {
	case <-moved:
	case <-time.After(30 * time.Second):
	}
	if !b.Public("oak") {
		t.Error("the other replica did not follow")
	}

	repo.Error = "remote: \xff\x00"
	check(a.RecordSync(ctx, repo))

	// A replica that stalled for longer than its lease publishes nothing.
	release, err := a.Lease(ctx, nil, repo.ID)
	check(err)
	defer release()
	noPatience := make(chan struct{})
	close(noPatience)
	if _, err := b.Lease(ctx, noPatience, repo.ID); err == nil {
		t.Fatal("two replicas hold one lease")
	}
	_, err = b.writer.ExecContext(ctx, `DELETE FROM leases`)
	check(err)
	releaseOther, err := b.Lease(ctx, noPatience, repo.ID)
	check(err)
	defer releaseOther()
	if _, err := a.Publish(ctx, &Publication{Repo: repo}); !strings.Contains(fmt.Sprint(err), "another took over") {
		t.Errorf("publishing without the lease: %v", err)
	}
	_, err = b.Publish(ctx, &Publication{Repo: repo})
	check(err)

	// A copy takes a table that no code names, with each kind of value, in both directions.
	middle, last := Location{Dir: t.TempDir()}, Location{Database: testenv.Postgres(t), Blobs: testenv.S3(t)}
	const create = `CREATE TABLE extra (repo TEXT REFERENCES repos (id), flag BOOLEAN, data BYTEA NOT NULL, absent TEXT, n BIGINT)`
	_, err = a.writer.ExecContext(ctx, create+`; INSERT INTO extra VALUES ('r', TRUE, '', NULL, 5000000000)`)
	check(err)
	from := a
	for _, to := range []Location{middle, last} {
		_, err = from.CopyTo(ctx, to, func() error {
			s, err := connect(ctx, to)
			check(err)
			defer s.Close()
			_, err = s.writer.ExecContext(ctx, create)
			return err
		})
		check(err)
		from = open(to)
		var n int
		check(from.reader.QueryRowContext(ctx, `SELECT COUNT(*) FROM extra WHERE flag AND LENGTH(data) = 0 AND absent IS NULL AND n = 5000000000`).Scan(&n))
		if n != 1 || from.Instance() == a.Instance() {
			t.Errorf("%s: %d rows, instance %s", to, n, from.Instance())
		}
	}
}
