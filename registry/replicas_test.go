package registry_test

import (
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/trust"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/registrytest"
)

func startReplica(t *testing.T, shared registry.Shared) *registrytest.Registry {
	return registrytest.StartWith(t, registry.Config{Dir: t.TempDir(), Shared: shared})
}

func TestReplicasStartTogetherAndShareTheWork(t *testing.T) {
	t.Parallel()
	shared, repo := registrytest.NewShared(t), kit(t)
	open := func(shared registry.Shared) error {
		r, err := registry.Open(t.Context(), registry.Config{Dir: t.TempDir(), Shared: shared, Log: slog.New(slog.DiscardHandler)})
		if err != nil {
			return err
		}
		return r.Close()
	}
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { equal(t, "start", open(shared), nil) })
	}
	all.Wait()
	a, b := startReplica(t, shared), startReplica(t, shared)
	a.Publish(repo.URL(), "oak")
	_, err := download(t, b, true, refOf(t, b, "oak/memo", ""))
	equal(t, "download", err, nil)
	eventually(t, "the other replica's search has it", func() bool {
		return strings.Contains(fmt.Sprint(must(b.Admin().Search(t.Context(), "reconcile", "", 5))), "oak/ledger")
	})

	repo.Skill("memo", "memo", "Write a short memo.")
	repo.Release("v1.1.0")
	var reports [2]string
	for i, r := range []*registrytest.Registry{a, b} {
		all.Go(func() { reports[i] = published(must(r.Admin().Sync(t.Context(), ""))[0]) })
	}
	all.Wait()
	equal(t, "syncs that published", strings.Count(reports[0]+reports[1], "oak/memo"), 1)

	other := shared
	other.KeyFile = filepath.Join(t.TempDir(), "other.key")
	contains(t, open(other), "is missing")
	equal(t, "write", os.WriteFile(other.KeyFile, must(trust.GenerateKey()), 0o600), nil)
	contains(t, open(other), "belongs to the signing key")
	other = shared
	other.AdminToken = ""
	contains(t, open(other), "same admin token")
	other = shared
	other.Blobs += "elsewhere/"
	contains(t, open(other), "the bucket has no layers")
}

func TestKeysRotateUnderRunningReplicas(t *testing.T) {
	t.Parallel()
	config, repo := registry.Config{Dir: t.TempDir(), Shared: registrytest.NewShared(t)}, kit(t)
	stale := startReplica(t, config.Shared)
	stale.Publish(repo.URL(), "oak")
	_, next, err := registry.RotateKey(t.Context(), config)
	equal(t, "rotation", err, nil)
	repo.Skill("memo", "memo", "Write a short memo.")
	repo.Release("v1.1.0")
	contains(t, stale.Sync()[0].Error, "lacks the registry's new signing key")
	contains(t, published(startReplica(t, config.Shared).Sync()[0]), "oak/memo [1.1.0]")
	_, _, err = registry.RetireKey(t.Context(), config)
	equal(t, "retirement", err, nil)
	equal(t, "key", startReplica(t, config.Shared).Key.Fingerprint(), next.Fingerprint())
	equal(t, "faults", must(registry.Check(t.Context(), config)).Faults, nil)
}

func TestStoreURLsNeverShowCredentials(t *testing.T) {
	t.Parallel()
	good := registrytest.NewShared(t)
	for _, bad := range []registry.Shared{
		{Database: "postgres://me:hunter2@127.0.0.1:port/db", Blobs: good.Blobs},
		{Database: "mysql://me:hunter2@127.0.0.1/db", Blobs: good.Blobs},
		{Database: strings.Replace(good.Database, "test@", "nobody:hunter2@", 1), Blobs: good.Blobs},
		{Database: good.Database + "&password=hunter2&connect_timeout=x", Blobs: good.Blobs},
		{Database: good.Database, Blobs: strings.Replace(good.Blobs, "s3://", "s3://me:hunter2@", 1)},
		{Database: good.Database, Blobs: good.Blobs + "&secret=hunter2"},
		{Database: good.Database + "&password=hunter2"},
	} {
		if _, err := registry.Open(t.Context(), registry.Config{Dir: t.TempDir(), Shared: bad}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v: got %v", bad, err)
		}
	}
}

func TestCopiesServeTheSameDigests(t *testing.T) {
	t.Parallel()
	r, repo := registrytest.Start(t), kit(t)
	r.Publish(repo.URL(), "oak")
	r.Add(api.AddRepo{URL: repo.URL(), Namespace: "private"})
	refs := []api.Ref{refOf(t, r, "oak/memo", ""), refOf(t, r, "private/ledger", "")}
	same := func(t *testing.T, config registry.Config) {
		t.Helper()
		twin := registrytest.StartWith(t, config)
		equal(t, "key and token", twin.Key.Fingerprint()+twin.Token, r.Key.Fingerprint()+r.Token)
		for _, compressed := range []bool{false, true} {
			_, err := download(t, twin, compressed, refs...)
			equal(t, "download", err, nil)
		}
		_, err := twin.Anonymous().Info(t.Context(), "private/ledger", "")
		equal(t, "private", err != nil, true)
		equal(t, "next sync", published(twin.Sync()[0]), "[]")
		checked := must(registry.Check(t.Context(), config))
		equal(t, "check", fmt.Sprint(checked.Releases, checked.Faults), "4 []")
	}
	file, restored := filepath.Join(t.TempDir(), "backup.zip"), registry.Config{Dir: t.TempDir()}
	must(registry.Backup(t.Context(), registrytest.Config(t, r.Dir), file))
	equal(t, "mode", must(os.Stat(file)).Mode(), 0o600)
	must(registry.Restore(t.Context(), restored, file))
	_, err := registry.Restore(t.Context(), restored, file)
	contains(t, err, "already holds a registry")
	same(t, restored)

	t.Run("through shared stores", func(t *testing.T) {
		moved, second := registry.Config{Dir: t.TempDir()}, filepath.Join(t.TempDir(), "second.zip")
		must(registry.Restore(t.Context(), moved, file))
		moved.Shared = registrytest.NewShared(t)
		_, err := registry.Open(t.Context(), moved)
		contains(t, err, "is empty, and")
		must(registry.Migrate(t.Context(), moved))
		same(t, moved)
		must(registry.Backup(t.Context(), moved, second))
		again := registry.Config{Dir: t.TempDir(), Shared: registrytest.NewShared(t)}
		must(registry.Restore(t.Context(), again, second))
		same(t, again)
	})

	t.Run("damage", func(t *testing.T) {
		plain, zstd := must(filepath.Glob(filepath.Join(restored.Dir, "blobs", "sha256", "*"))), must(filepath.Glob(filepath.Join(restored.Dir, "blobs", "zstd", "*")))
		db := must(sql.Open("sqlite", restored.Location().String()+"?_pragma=busy_timeout(30000)"))
		defer db.Close()
		must(db.Exec(`DELETE FROM referrers WHERE skill = 'oak/memo'`))
		must(db.Exec(`UPDATE releases SET config = '{}' WHERE skill = 'oak/ledger'`))
		equal(t, "damage", errors.Join(os.WriteFile(plain[0], []byte("x"), 0o600), os.Remove(zstd[1])), nil)
		faults := must(registry.Check(t.Context(), restored)).Faults
		equal(t, "faults", len(faults), 6) // two namespaces share each layer
		contains(t, faults, "oak/ledger@1.0.0: the config does not")
		contains(t, faults, filepath.Base(plain[0])+": the layer does not have its digest")
		contains(t, faults, filepath.Base(zstd[1])+": the layer is missing")
		equal(t, "not copied", must(registry.Backup(t.Context(), restored, file+".2")).Missing, []string{"zstd/" + filepath.Base(zstd[1])})

		whole := must(os.ReadFile(file))
		equal(t, "cut", os.WriteFile(file, whole[:len(whole)/2], 0o600), nil)
		_, err := registry.Restore(t.Context(), registry.Config{Dir: t.TempDir()}, file)
		contains(t, err, "not a whole backup")
	})
}
