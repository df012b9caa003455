package api

import (
	"fmt"
	"testing"
)

func TestRaisingThePercentageOnlyAddsProjects(t *testing.T) {
	const projects = 2000
	before := map[int]bool{}
	for _, percent := range []int{0, 1, 10, 50, 99, 100} {
		now := map[int]bool{}
		for id := range projects {
			if (Channel{Canary: "2.0.0", Percent: percent}).InCanary(fmt.Sprint("agent-", id), "finance/summary") {
				now[id] = true
			} else if before[id] {
				t.Fatalf("project %d left the canary at %d%%", id, percent)
			}
		}
		slack := min(percent, 100-percent, 3) * projects / 100
		if want := percent * projects / 100; len(now) < want-slack || len(now) > want+slack {
			t.Errorf("%d of %d projects are in a canary of %d%%", len(now), projects, percent)
		}
		before = now
	}
}
