package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

func sign(key, message string) []byte {
	h := hmac.New(sha256.New, []byte(key))
	h.Write([]byte(message))
	return h.Sum(nil)
}

func TestEachForge(t *testing.T) {
	const body, key = `{"ref":"refs/tags/v1.0.0"}`, "a key of some length"
	b64, now := base64.StdEncoding.EncodeToString, time.Unix(1800000000, 0)
	secret := "whsec_" + b64([]byte(key))
	bare, gitee := hex.EncodeToString(sign(secret, body)), b64(sign(secret, "1800000000000\n"+secret))
	for name, c := range map[string]struct {
		headers            []string
		body               string
		signsBody, expires bool
	}{
		"GitHub":         {[]string{"X-Hub-Signature-256", "sha256=" + bare}, body, true, false},
		"Gitea":          {[]string{"X-Gitea-Signature", bare, "X-Hub-Signature-256", "sha256=" + bare}, body, true, false},
		"Gitea form":     {[]string{"X-Gitea-Signature", bare, "Content-Type", "application/x-www-form-urlencoded"}, "payload=" + url.QueryEscape(body), true, false},
		"Forgejo":        {[]string{"X-Forgejo-Signature", bare}, body, true, false},
		"GitLab token":   {[]string{"X-Gitlab-Token", secret, "Webhook-Id", "7"}, body, false, false},
		"GitLab signed":  {[]string{"Webhook-Id", "7", "Webhook-Timestamp", "1800000000", "Webhook-Signature", "v1,old v1," + b64(sign(key, "7.1800000000."+body))}, body, true, true},
		"Gitee password": {[]string{"X-Gitee-Token", secret}, body, false, false},
		"Gitee signed":   {[]string{"X-Gitee-Token", gitee, "X-Gitee-Timestamp", "1800000000000"}, body, false, true},
		"Gitee escaped":  {[]string{"X-Gitee-Token", url.QueryEscape(gitee), "X-Gitee-Timestamp", "1800000000000"}, body, false, true},
	} {
		h := http.Header{}
		for i := 0; i < len(c.headers); i += 2 {
			h.Set(c.headers[i], c.headers[i+1])
		}
		try := func(what string, want bool, body, secret string, now time.Time) {
			if ok, err := Verify(h, strings.NewReader(body), secret, now); ok != want || err != nil {
				t.Errorf("%s, %s: got %t, %v", name, what, ok, err)
			}
		}
		try("as sent", true, c.body, secret, now)
		try("another secret", false, c.body, NewSecret(), now)
		try("no secret", false, c.body, "", now)
		try("another body", !c.signsBody, c.body+"x", secret, now)
		try("two hours on", !c.expires, c.body, secret, now.Add(2*time.Hour))
	}
}

func FuzzNothingPassesWithoutASecret(f *testing.F) {
	f.Add("X-Gitlab-Token", "", "")
	f.Add("X-Hub-Signature-256", "sha256="+hex.EncodeToString(sign("", "{}")), "{}")
	f.Fuzz(func(t *testing.T, name, value, body string) {
		if ok, _ := Verify(http.Header{name: {value}}, strings.NewReader(body), "", time.Now()); ok {
			t.Fatal("admitted")
		}
	})
}
