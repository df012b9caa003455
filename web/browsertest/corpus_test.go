package browsertest

import (
	"cmp"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/internal/api"
	"github.com/skillpkg/skillpkg/internal/gittest"
	"github.com/skillpkg/skillpkg/registry"
	"github.com/skillpkg/skillpkg/registry/registrytest"
)

// corpus starts a registry with the real repositories, and returns the path of each skill's page.
func corpus(t testing.TB) (r *registrytest.Registry, paths []string) {
	t.Helper()
	names := gittest.CorpusNames(t)
	r = registrytest.Start(t)
	for _, name := range names {
		repo := gittest.Corpus(t, name)
		owner, _, _ := strings.Cut(strings.ToLower(name), "--")
		report := r.Add(api.AddRepo{URL: repo.URL(), Namespace: owner, Public: new(true), Snapshots: new(true)})
		if len(report.Published) == 0 {
			t.Fatalf("%s published nothing", name)
		}
		for _, skill := range report.Published {
			paths = append(paths, "/skills/"+skill.Name)
		}
	}
	return r, paths
}

// get returns the bytes on the wire.
func get(t testing.TB, url, encoding string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Accept-Encoding", encoding)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v", url, response.Status, err)
	}
	return string(body)
}

func TestEveryRealSkillRenders(t *testing.T) {
	r, paths := corpus(t)
	tag, widest := regexp.MustCompile(`<[^>]*>`), map[string]int{}
	for _, path := range paths {
		_, article, _ := strings.Cut(get(t, r.URL+path, "identity"), "<article")
		article, _, _ = strings.Cut(article, "</article>")
		if !strings.Contains(article, "</") || strings.Contains(article, `class="render-note"`) {
			t.Errorf("%s shows no formatted document", path)
		}
		for word := range strings.FieldsSeq(tag.ReplaceAllString(article, " ")) {
			widest[path] = max(widest[path], len(word))
		}
		for row := range strings.SplitSeq(article, "<tr>") {
			widest[path] = max(widest[path], 15*strings.Count(row, "</th>"))
		}
	}

	// Those with the longest words and the most columns go first.
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(widest[b], widest[a]) })
	const atLeast, allowance = 20, 30 * time.Second
	b, start, seen := newTab(t, r.URL, phone), time.Now(), 0
	for ; seen < len(paths) && (seen < atLeast || time.Since(start) < allowance); seen++ {
		b.open(paths[seen])
		b.fits()
	}
	t.Logf("%d pages over HTTP, %d of them in the browser", len(paths), seen)
}

// BenchmarkSkillPage asks for each real skill's page over loopback, first
// after a restart and then again. Sizes include the style sheet and the script.
func BenchmarkSkillPage(b *testing.B) {
	r, paths := corpus(b)
	samples := map[string][]float64{}
	for b.Loop() {
		r.Stop()
		r = registrytest.StartWith(b, registry.Config{Dir: r.Dir})
		for _, unit := range []string{"cold-ms", "cached-ms"} {
			for _, path := range paths {
				start := time.Now()
				get(b, r.URL+path, "gzip")
				samples[unit] = append(samples[unit], time.Since(start).Seconds()*1000)
			}
		}
	}
	assets := regexp.MustCompile(`/assets/[^"]*\.(?:css|js)[^"]*`).FindAllString(get(b, r.URL+paths[0], "identity"), -1)
	if len(assets) < 2 {
		b.Fatalf("found only the assets %q", assets)
	}
	for _, encoding := range []string{"identity", "gzip"} {
		shared := 0
		for _, asset := range assets {
			shared += len(get(b, r.URL+asset, encoding))
		}
		for _, path := range paths {
			samples[encoding+"-KB"] = append(samples[encoding+"-KB"], float64(shared+len(get(b, r.URL+path, encoding)))/1000)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(paths)), "pages")
	for unit, values := range samples {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], "median-"+unit)
		b.ReportMetric(values[len(values)-1], "max-"+unit)
	}
}
