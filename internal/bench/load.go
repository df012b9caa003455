package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"text/tabwriter"
	"time"
)

const (
	loadClients = 64
	thinkTime   = time.Second // on average; it keeps the clients and the server to about half a core
	patience    = time.Minute // an action that takes longer has failed
)

// A tally is what became of one kind of action.
type tally struct {
	times  []time.Duration
	errors []error
}

// underLoad has many clients use one registry. It fails on any error, or if the server's memory keeps growing.
func (b *bench) underLoad(ctx context.Context, dir string) (err error) {
	if b.skills < trafficRepos {
		return fmt.Errorf("-load needs at least %d skills", trafficRepos)
	}
	t, length := &traffic{registry: newRegistry(b.bin, dir)}, b.load
	defer func() { err = errors.Join(err, t.Stop()) }()
	if err := t.prepare(ctx, b.skills); err != nil {
		return err
	}
	fmt.Printf("%d clients for %s, on %d skills from %s, whose pages have all been opened once.\nEach thinks for %s on average between actions, so that all takes about half a core: this tests endurance, not throughput.\n\n",
		loadClients, length, len(t.names), t.origin, thinkTime)
	var (
		actions = t.actions()
		tallies = make([]tally, len(actions))
		mu      sync.Mutex
		clients sync.WaitGroup
	)
	running, cancel := context.WithTimeout(ctx, length)
	defer cancel()
	server, self := t.process(), process(os.Getpid())
	serverBefore, selfBefore := server.cpu(), self.cpu()
	for id := range loadClients {
		clients.Go(func() {
			random := rand.New(rand.NewPCG(uint64(id), 0))
			for pause(running, time.Duration(random.Int64N(int64(2*thinkTime)))) {
				i, start := pick(actions, random.IntN(100)), time.Now()
				limited, cancel := context.WithTimeout(ctx, patience)
				err := actions[i].do(limited, random)
				took := time.Since(start)
				cancel()
				mu.Lock()
				if tallies[i].times = append(tallies[i].times, took); err != nil {
					tallies[i].errors = append(tallies[i].errors, err)
				}
				mu.Unlock()
			}
		})
	}
	memory := watch(running, server, length)
	clients.Wait()
	fmt.Printf("\ncores used: %.2f by the server, %.2f by the clients; the server's peak: %.0f MiB\n\n",
		(server.cpu()-serverBefore).Seconds()/length.Seconds(), (self.cpu()-selfBefore).Seconds()/length.Seconds(), server.mib("VmHWM"))
	return errors.Join(ctx.Err(), reportLoad(actions, tallies), checkFlat(memory))
}

// pause waits, and reports whether to go on.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func pick(actions []action, percentile int) int {
	return slices.IndexFunc(actions, func(a action) bool {
		percentile -= a.percent
		return percentile < 0
	})
}

// watch prints and returns the median of the server's own memory in each tenth of the run.
func watch(ctx context.Context, server process, length time.Duration) (medians []float64) {
	start := time.Now()
	for tenth := time.Duration(1); tenth <= 10 && ctx.Err() == nil; tenth++ {
		samples := []float64{server.mib("RssAnon")}
		for time.Since(start) < tenth*length/10 && pause(ctx, length/600) {
			samples = append(samples, server.mib("RssAnon"))
		}
		slices.Sort(samples)
		medians = append(medians, samples[len(samples)/2])
		fmt.Printf("%6s  server's own memory: median %.0f MiB, most %.0f; %d open files\n",
			tenth*length/10, samples[len(samples)/2], slices.Max(samples), server.openFiles())
	}
	return medians
}

// checkFlat leaves the first half of the run to caches that fill. The end may lie a tenth above that half,
// without its first sample, which still holds what indexing took.
func checkFlat(medians []float64) error {
	if len(medians) < 4 || slices.Max(medians) == 0 {
		return errors.New("the server's memory was not measured, which needs Linux")
	}
	warm, last := slices.Max(medians[1:len(medians)/2]), medians[len(medians)-1]
	if last > 1.1*warm {
		return fmt.Errorf("the server's memory keeps growing: %.0f MiB in the first half, %.0f at the end", warm, last)
	}
	return nil
}

func reportLoad(actions []action, tallies []tally) (err error) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ttimes\terrors\tmedian ms\tp99\tmost")
	for i, t := range tallies {
		name := actions[i].name
		if len(t.times) == 0 {
			err = errors.Join(err, fmt.Errorf("the run was too short for any %s", name))
			continue
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%.1f\t%.1f\t%.1f\n", name, len(t.times), len(t.errors), quantile(t.times, 0.5), quantile(t.times, 0.99), quantile(t.times, 1))
		for _, failure := range t.errors[:min(len(t.errors), 3)] {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, failure))
		}
	}
	return errors.Join(table.Flush(), err)
}
