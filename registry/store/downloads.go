package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	day = 24 * time.Hour

	// MaxDownloadDays is the longest history that Downloads returns.
	MaxDownloadDays = 366
)

// unsaved holds the downloads of each skill that the database lacks.
type unsaved struct {
	mu     sync.Mutex
	counts map[string]int64
}

func (u *unsaved) add(name string, n int64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.counts == nil {
		u.counts = map[string]int64{}
	}
	u.counts[name] += n
}

func (u *unsaved) get(name string) int64 {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.counts[name]
}

func (u *unsaved) take() (counts map[string]int64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	counts, u.counts = u.counts, nil
	return counts
}

// CountDownload notes, in memory, that a release's files were sent.
func (s *Store) CountDownload(r *Release) { s.downloads.add(r.skill.Name, 1) }

// SaveDownloads adds what was counted to today's totals. If it fails, the
// counts wait for the next call. It is no change: caches and search ignore it.
func (s *Store) SaveDownloads(ctx context.Context) (err error) {
	counts := s.downloads.take()
	if len(counts) == 0 {
		return nil
	}
	defer func() {
		if err != nil {
			for name, n := range counts {
				s.downloads.add(name, n)
			}
		}
	}()
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	today := time.Now().Truncate(day).Unix()
	// In order, so that two replicas cannot each hold a row that the other needs.
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(counts)), queryBatch) {
		var args []any
		for _, name := range batch {
			args = append(args, name, today, counts[name])
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO downloads (skill, day, total) VALUES `+placeholders("(?,?,?)", len(batch))+`
			ON CONFLICT (skill, day) DO UPDATE SET total = downloads.total + excluded.total`, args...)
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}

// Downloads counts how often any version of a skill was sent.
type Downloads struct {
	Total int64      // ever
	Days  []DayCount // oldest first, ending today, days without any too
}

// A DayCount is the downloads of one day in UTC.
type DayCount struct {
	Day   time.Time
	Count int64
}

// Downloads returns a skill's downloads, with those of the last days one by one.
func (s *Store) Downloads(ctx context.Context, sk *Skill, days int) (Downloads, error) {
	d := Downloads{Days: make([]DayCount, min(max(days, 1), MaxDownloadDays))}
	last := len(d.Days) - 1
	first := time.Now().UTC().Truncate(day).AddDate(0, 0, -last)
	for i := range d.Days {
		d.Days[i].Day = first.AddDate(0, 0, i)
	}
	err := s.each(ctx, func(rows *sql.Rows) error {
		var start, n int64
		err := rows.Scan(&start, &n)
		d.Total += n
		if since := time.Unix(start, 0).Sub(first); since >= 0 {
			d.Days[min(int(since/day), last)].Count += n // a replica's clock may be ahead
		}
		return err
	}, `SELECT day, total FROM downloads WHERE skill = $1`, sk.Name)
	n := s.downloads.get(sk.Name)
	d.Total += n
	d.Days[last].Count += n
	return d, err
}
