package usage

import (
	"os"
	"reflect"
	"sync"
	"testing"
	"time"
)

func summarize(t *testing.T, l Log) []*Stats {
	t.Helper()
	stats, err := l.Summarize(time.Now(), func(Event) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	return stats
}

func TestFigures(t *testing.T) {
	l, yes, no := In(t.TempDir()), true, false
	offer := Event{Kind: List, Offered: []string{"oak/idle@1.10.0", "oak/idle@1.9.0", "oak/memo@1.0.0"}}
	for _, e := range []Event{
		offer,
		{Kind: Load, Outcome: OK, Tokens: 100, Time: time.Now().AddDate(0, 0, -8)},
		{Kind: Load, Outcome: OK, Tokens: 100}, // again, on the same offer
		offer,
		{Kind: Run, Outcome: OK, Duration: 10 * time.Millisecond, ValidOutput: &yes, Approved: &yes, Tokens: 5},
		{Kind: Run, Outcome: "invalid_output", Duration: 20 * time.Millisecond, ValidOutput: &no, Approved: &yes},
		{Kind: Run, Outcome: "timeout", Duration: time.Second, Approved: &yes},
		{Kind: Run, Outcome: "not_approved", Approved: &no},
		{Kind: Run, Outcome: "not_allowed"},
		{Kind: Run, Outcome: "no_sandbox", Duration: time.Millisecond},
		{Kind: Run, Outcome: "invalid_input"}, // a failure, but not a quick run
		{Kind: Run, Outcome: "invalid_input"},
	} {
		if e.Kind != List {
			e.Skill, e.Version = "oak/memo", "1.0.0"
		}
		if err := l.Record(e); err != nil {
			t.Fatal(err)
		}
	}
	stats := summarize(t, l)
	got := *stats[2]
	got.durations, got.onOffer = nil, nil
	want := Stats{Name: "oak/memo", Version: "1.0.0", Offered: 2, Loads: 2, Loaded: Rate{1, 2}, Succeeded: Rate{1, 5},
		ValidOutput: Rate{1, 2}, Approved: Rate{3, 4}, MedianMillis: 20, Tokens: 205, Trend: [Weeks]int{6: 1, 7: 6}}
	if !reflect.DeepEqual(got, want) || stats[0].Used() || stats[0].Version != "1.9.0" {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestWritersAndACutLineLoseNoOtherEvent(t *testing.T) {
	l := In(t.TempDir())
	if err := os.WriteFile(l.path, []byte(`{"kind":"load","sk`), 0o600); err != nil {
		t.Fatal(err)
	}
	var writers sync.WaitGroup
	for range 50 {
		writers.Go(func() {
			if err := l.Record(Event{Kind: Load, Skill: "oak/memo", Version: "1.0.0", Outcome: OK}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := summarize(t, l)[0].Loads; got != 50 {
		t.Errorf("counted %d of 50 loads", got)
	}
}
