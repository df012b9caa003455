package eval

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skillpkg/skillpkg/client/remote"
	"github.com/skillpkg/skillpkg/internal/fault"
)

const (
	maxAttempts = 3 // for a reply that is malformed or failed
	maxLimited  = 8 // 429s for one prompt
	longestWait = 2 * time.Minute
	noSkill     = "(none)"
)

// A Model is one model at an OpenAI-compatible endpoint.
type Model struct {
	Name string

	url, key string
	backOff  time.Duration
	client   *http.Client

	mu        sync.Mutex
	notBefore time.Time // a 429 holds back every request
}

// NewModel checks an endpoint, such as https://models.example.com/v1. The key may be empty.
func NewModel(endpoint, name, key string) (*Model, error) {
	u, err := url.Parse(strings.TrimSpace(endpoint))
	switch {
	case err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http":
		return nil, fault.Hint(fault.Usage.New("the endpoint must be a URL without credentials"), "write it like https://models.example.com/v1, with the key in SKILLPKG_EVAL_KEY")
	case key != "" && u.Scheme == "http" && !remote.IsLoopback(u.Hostname()):
		return nil, fault.Hint(fault.Usage.New("the key is not sent over plain HTTP to %s", u.Host), "use https, or unset SKILLPKG_EVAL_KEY")
	case name == "":
		return nil, fault.Hint(fault.Usage.New("the endpoint needs a model"), "give --model, or set SKILLPKG_EVAL_MODEL")
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions") + "/chat/completions"
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse } // the key goes nowhere else
	return &Model{Name: name, url: u.String(), key: strings.TrimSpace(key), backOff: 250 * time.Millisecond,
		client: &http.Client{Timeout: 2 * time.Minute, CheckRedirect: stay}}, nil
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// errRejected marks an answer that no other prompt would escape, such as a bad key.
var errRejected = errors.New("the endpoint rejected the request")

type rateLimited struct{ wait time.Duration }

func (rateLimited) Error() string { return "the endpoint answered 429 Too Many Requests" }

// pick returns the one of names that the model would load for a prompt, or noSkill.
func (m *Model) pick(ctx context.Context, list string, names []string, prompt string) (string, error) {
	system := "You are an agent with these skills.\n\n" + list + "\nDo not carry out the user's request. Decide which one skill you would load for it. " +
		`Reply with JSON alone: {"skill": "NAME"}, or {"skill": null} if none applies.`
	body, err := json.Marshal(struct {
		Model    string    `json:"model"`
		Messages []message `json:"messages"`
	}{m.Name, []message{{"system", system}, {"user", prompt}}})
	if err != nil {
		return "", err
	}
	var pause time.Duration
	for failed, limited := 0, 0; ; {
		if err := m.wait(ctx, pause); err != nil {
			return "", err
		}
		picked, err := m.ask(ctx, body, names)
		if limit, ok := errors.AsType[rateLimited](err); ok {
			if limited++; limit.wait > longestWait {
				return "", fmt.Errorf("%w: 429, and asks to wait %s", errRejected, limit.wait.Round(time.Second))
			} else if limited == maxLimited {
				return "", err
			}
			m.holdBack(cmp.Or(limit.wait, m.backOff<<limited))
			continue
		}
		if failed++; err == nil || errors.Is(err, errRejected) || failed == maxAttempts {
			return picked, err
		}
		pause = m.backOff << (failed - 1)
	}
}

// holdBack keeps requests from starting for at least d, and returns how long that now is.
func (m *Model) holdBack(d time.Duration) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if until := time.Now().Add(d); d > 0 && until.After(m.notBefore) {
		m.notBefore = until
	}
	return time.Until(m.notBefore)
}

func (m *Model) wait(ctx context.Context, pause time.Duration) error {
	for pause = max(pause, m.holdBack(0)); pause > 0; pause = m.holdBack(0) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
	return ctx.Err()
}

func (m *Model) ask(ctx context.Context, body []byte, names []string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	if req.Header.Set("Content-Type", "application/json"); m.key != "" {
		req.Header.Set("Authorization", "Bearer "+m.key)
	}
	res, err := m.client.Do(req)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(res.Body, 1<<20))
	if err != nil {
		return "", err
	}
	if res.StatusCode == http.StatusOK {
		picked, err := parseReply(reply, names)
		if err != nil {
			err = fmt.Errorf("malformed reply: %.200s", m.withoutKey(err.Error()))
		}
		return picked, err
	}
	switch said := m.withoutKey(string(reply)); {
	case res.StatusCode == http.StatusTooManyRequests:
		return "", rateLimited{retryAfter(res.Header.Get("Retry-After"))}
	case res.StatusCode < 400 || slices.Contains([]int{401, 402, 403, 404, 405}, res.StatusCode):
		return "", fmt.Errorf("%w: %s: %.200s", errRejected, res.Status, said)
	default:
		return "", fmt.Errorf("the endpoint answered %s: %.200s", res.Status, said)
	}
}

// withoutKey is for text from the endpoint, which may quote the key.
func (m *Model) withoutKey(text string) string {
	if m.key != "" {
		text = strings.ReplaceAll(text, m.key, "[key]")
	}
	return strings.Join(strings.Fields(text), " ")
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	} else if at, err := http.ParseTime(header); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

func parseReply(data []byte, names []string) (string, error) {
	var reply struct{ Choices []struct{ Message message } }
	if err := json.Unmarshal(data, &reply); err != nil || len(reply.Choices) == 0 {
		return "", fmt.Errorf("no chat completion in %q", data)
	}
	content := reply.Choices[0].Message.Content
	if _, after, ok := strings.Cut(content, "</think>"); ok {
		content = after
	}
	// Models like to put a fence or a sentence around it.
	start, end := strings.Index(content, "{"), strings.LastIndex(content, "}")
	var answer struct{ Skill json.RawMessage }
	var name *string
	if start < 0 || end < start || json.Unmarshal([]byte(content[start:end+1]), &answer) != nil || json.Unmarshal(answer.Skill, &name) != nil {
		return "", fmt.Errorf("no choice of skill in %q", content)
	} else if name == nil {
		return noSkill, nil
	}
	if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, *name) }); i >= 0 {
		return names[i], nil
	}
	return "", fmt.Errorf("%q is not among the skills offered", *name)
}
