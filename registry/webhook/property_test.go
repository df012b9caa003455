package webhook

import (
	"encoding/hex"
	"net/http"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestOnlyTheSignedBodyPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret, body := rapid.StringN(1, 20, -1).Draw(t, "secret"), rapid.String().Draw(t, "body")
		signature := hex.EncodeToString(sign(secret, body))
		for name, value := range map[string]string{"X-Hub-Signature-256": "sha256=" + signature, "X-Gitea-Signature": signature, "X-Forgejo-Signature": signature} {
			passes := func(secret, body string) bool {
				ok, err := Verify(http.Header{name: {value}}, strings.NewReader(body), secret, time.Now())
				return ok && err == nil
			}
			if !passes(secret, body) || passes(secret, body+"x") || passes(secret+"x", body) {
				t.Fatalf("%s gives the wrong answer", name)
			}
		}
	})
}
