// Package webhook checks that a request comes from a forge that knows a secret.
//
// Nothing in a delivery is believed or kept. It is only a cue to ask the
// repository, so one that is replayed costs a listing of tags and no more.
package webhook

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxBody is the most that GitHub sends. A body is hashed as it comes, not held.
	MaxBody = 25 << 20
	maxForm = 1 << 20 // Gitea's form encoding, which has to be held

	secretPrefix = "whsec_"
	window       = time.Hour // for a signed timestamp
)

// NewSecret returns a secret in the form of GitLab's signing tokens, which every other forge takes too.
func NewSecret() string {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

// Verify reports whether a delivery proves knowledge of secret. An empty
// secret admits nothing, after the same work. The error is the body's.
func Verify(h http.Header, body io.Reader, secret string, now time.Time) (ok bool, err error) {
	if secret == "" {
		secret = NewSecret()
	}
	var sum []byte
	switch gitea := h.Get("X-Forgejo-Signature") + " " + h.Get("X-Gitea-Signature"); {
	case gitea != " ": // before GitHub, whose headers it sends too
		if strings.HasPrefix(h.Get("Content-Type"), "application/x-www-form-urlencoded") {
			form, err := io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(body), maxForm))
			if err != nil {
				return false, err
			}
			values, _ := url.ParseQuery(string(form)) // what is garbled will not match
			body = strings.NewReader(values.Get("payload"))
		}
		sum, err = mac([]byte(secret), "", body)
		ok = among(strings.Fields(gitea), hex.EncodeToString(sum))
	case h.Get("X-Hub-Signature-256") != "":
		sum, err = mac([]byte(secret), "", body)
		ok = same(h.Get("X-Hub-Signature-256"), "sha256="+hex.EncodeToString(sum))
	case h.Get("X-Gitee-Token") != "":
		token, stamp := h.Get("X-Gitee-Token"), h.Get("X-Gitee-Timestamp")
		sum, err = mac([]byte(secret), stamp+"\n"+secret, http.NoBody)
		unescaped, _ := url.PathUnescape(token) // it comes either way
		ok = same(token, secret) || same(unescaped, base64.StdEncoding.EncodeToString(sum)) && recent(stamp, time.Millisecond, now)
	case same(h.Get("X-Gitlab-Token"), secret):
		ok = true
	case h.Get("Webhook-Signature") != "":
		key, notBase64 := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
		stamp := h.Get("Webhook-Timestamp")
		sum, err = mac(key, h.Get("Webhook-Id")+"."+stamp+".", body)
		ok = among(strings.Fields(h.Get("Webhook-Signature")), "v1,"+base64.StdEncoding.EncodeToString(sum)) &&
			notBase64 == nil && recent(stamp, time.Second, now)
	}
	return ok && err == nil, err
}

func mac(key []byte, start string, body io.Reader) ([]byte, error) {
	h := hmac.New(sha256.New, key)
	_, err := io.Copy(h, io.MultiReader(strings.NewReader(start), body))
	return h.Sum(nil), err
}

// same compares digests, so that its time does not tell a length either.
func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return hmac.Equal(x[:], y[:])
}

func among(given []string, want string) bool {
	return slices.ContainsFunc(given, func(s string) bool { return same(s, want) })
}

func recent(stamp string, unit time.Duration, now time.Time) bool {
	n, err := strconv.ParseInt(stamp, 10, 64)
	return err == nil && n >= now.Add(-window).UnixNano()/int64(unit) && n <= now.Add(window).UnixNano()/int64(unit)
}
