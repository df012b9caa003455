package eval

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillpkg/skillpkg/client/prompt"
)

func load(t *testing.T, triggers string) *Skill {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"memo/SKILL.md":            "---\nname: memo\ndescription: Writes memos.\n---\n",
		"notes/SKILL.md":           "---\nname: notes\ndescription: Takes notes.\n---\n",
		"memo/evals/triggers.json": "\ufeff" + triggers + "\r\n",
		"memo/evals/evals.json":    `{"skill_name": "memo", "evals": [{"id": 1, "prompt": "memo guide"}]}`,
	} {
		file := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(file), 0o755) != nil || os.WriteFile(file, []byte(content), 0o644) != nil {
			t.Fatal("cannot write", file)
		}
	}
	skills, err := Load(t.Context(), filepath.Join(dir, "memo"))
	if err != nil {
		t.Fatal(err)
	}
	return skills[0]
}

// serve speaks the protocol. A reply of "" means that answer wrote its own.
func serve(t *testing.T, answer func(w http.ResponseWriter, prompt string, try int) string) Options {
	var mu sync.Mutex
	tries := map[string]int{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model    string
			Messages []message
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || r.URL.Path != "/v1/chat/completions" || request.Model != "org/m:1" ||
			r.Header.Get("Authorization") != "Bearer secret" || !strings.Contains(request.Messages[0].Content, "Takes notes.") {
			t.Errorf("bad request to %s: %+v, %v", r.URL, request, err)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		asked := request.Messages[1].Content
		tries[asked]++
		if content := answer(w, asked, tries[asked]); content != "" {
			fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", "content": %q}}]}`, content)
		}
	}))
	t.Cleanup(server.Close)
	m, err := NewModel(server.URL+"/v1/", "org/m:1", "secret")
	if err != nil {
		t.Fatal(err)
	}
	m.backOff = time.Millisecond
	return Options{Model: m, Results: t.TempDir(), Installed: []prompt.Skill{{Name: "pdf", Description: "Reads PDFs."}}}
}

func TestTriggersThroughAnUnreliableEndpoint(t *testing.T) {
	s := load(t, `{"should": ["memo limited", "memo flaky", "notes", "garbage"], "should_not": ["memo stray", "memo stray 2", "none", "invented"]}`)
	var limited time.Time
	r, err := s.Run(t.Context(), serve(t, func(w http.ResponseWriter, prompt string, try int) string {
		switch {
		case prompt == "memo limited" && try == 1:
			limited = time.Now()
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return ""
		case prompt == "memo limited" && time.Since(limited) < time.Second:
			t.Error("Retry-After was not honoured")
		case prompt == "memo flaky" && try < 3:
			fmt.Fprint(w, `{"choices": [`)
			return ""
		case prompt == "garbage":
			return "{}"
		case prompt == "none":
			return `{"skill": null}`
		}
		return fmt.Sprintf("```json\n{\"skill\": %q}\n```", strings.Fields(prompt)[0])
	}))
	if err != nil {
		t.Fatal(err)
	}
	got := r.Triggers
	if *got.Precision != 0.6 || *got.Recall != 0.75 || got.Errors != 2 || got.Confusions["notes"] != 1 || len(got.Confusions) != 1 ||
		!slices.Equal(got.Neighbours, []string{"notes", "pdf"}) || r.Err() == nil {
		t.Errorf("got %s", show(r))
	}
}

func TestRegressionKeepsItsBaseline(t *testing.T) {
	s := load(t, `{}`)
	o := serve(t, func(_ http.ResponseWriter, _ string, try int) string {
		return []string{`{"skill": "memo"}`, `{"skill": "notes"}`}[min(try-1, 1)]
	})
	for _, want := range []int{0, 1, 1} {
		r, err := s.Run(t.Context(), o)
		if err != nil || len(r.Regressions) != want || (r.Err() != nil) != (want > 0) {
			t.Fatalf("got %s, %v; want %d regressions", show(r), err, want)
		}
		o.Baseline = s.Version
	}
}

func TestKeyGoesOnlyToTheEndpoint(t *testing.T) {
	if _, err := NewModel("http://models.example.com/v1", "m", "secret"); err == nil {
		t.Error("a key may go over plain HTTP")
	}
	_, err := load(t, `{}`).Run(t.Context(), serve(t, func(w http.ResponseWriter, _ string, _ int) string {
		w.Header().Set("Location", "/elsewhere")
		http.Error(w, "your key is secret", http.StatusTemporaryRedirect)
		return ""
	}))
	if err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func FuzzParseReply(f *testing.F) {
	f.Add([]byte(`{"choices":[{"message":{"content":"{\"skill\":\"Memo\"}"}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if name, err := parseReply(data, []string{"memo"}); err == nil && name != "memo" && name != noSkill {
			t.Errorf("picked %q", name)
		}
	})
}
