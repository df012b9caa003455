package web

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	cookieName  = "skillpkg_session"
	sessionLife = 7 * 24 * time.Hour
)

// The cookie holds the token sealed, so that whoever gets the cookie (browsers
// send it to every port of the host) cannot use it on the API to change things.
func (c *catalog) sealer() cipher.AEAD {
	key := sha256.Sum256([]byte("skillpkg catalog session\x00" + c.Secret))
	block, _ := aes.NewCipher(key[:])              // the size is valid
	aead, _ := cipher.NewGCMWithRandomNonce(block) // the block is AES
	return aead
}

func (c *catalog) seal(token string, until time.Time) string {
	plain := strconv.FormatInt(until.Unix(), 10) + " " + token
	return base64.RawURLEncoding.EncodeToString(c.sealer().Seal(nil, nil, []byte(plain), nil))
}

// unseal returns the token in a cookie, or "" if it is not ours or too old.
func (c *catalog) unseal(cookie string) string {
	sealed, _ := base64.RawURLEncoding.DecodeString(cookie)
	plain, _ := c.sealer().Open(nil, nil, sealed, nil)
	seconds, token, _ := strings.Cut(string(plain), " ")
	if until, _ := strconv.ParseInt(seconds, 10, 64); time.Now().Unix() > until {
		return ""
	}
	return token
}

// identify takes a Bearer token too, for feed readers. A token that has ended signs its holder out.
func (c *catalog) identify(v *visit) (err error) {
	token := ""
	if bearer, ok := strings.CutPrefix(v.request.Header.Get("Authorization"), "Bearer "); ok {
		token = bearer
	} else if cookie, err := v.request.Cookie(cookieName); err == nil {
		token = c.unseal(cookie.Value)
	}
	if v.caller, err = c.Guard.Identify(token); err != nil {
		v.caller, err = c.Guard.Identify("")
	}
	return err
}

type signInPage struct {
	frame
	Next    string
	Refused bool
}

func (c *catalog) signInForm(v *visit) error {
	return v.show(http.StatusOK, "signin", signInPage{v.frame("Sign in"), localPath(v.query.Get("next")), false})
}

func (c *catalog) signIn(v *visit) error {
	v.request.Body = http.MaxBytesReader(v, v.request.Body, 16<<10)
	token, next := strings.TrimSpace(v.request.PostFormValue("token")), localPath(v.request.PostFormValue("next"))
	if caller, err := c.Guard.Identify(token); err != nil || caller.Anonymous() {
		return v.show(http.StatusForbidden, "signin", signInPage{v.frame("Sign in"), next, true})
	}
	v.setSession(c.seal(token, time.Now().Add(sessionLife)), int(sessionLife.Seconds()), next)
	return nil
}

func (c *catalog) signOut(v *visit) error {
	v.setSession("", -1, "/")
	return nil
}

func (v *visit) setSession(value string, maxAge int, next string) {
	http.SetCookie(v, &http.Cookie{ //nolint:gosec // Secure wherever there is TLS; loopback has none
		Name: cookieName, Value: value, Path: "/", MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(v.origin, "https:"),
	})
	v.Header().Set("Cache-Control", "no-store")
	v.Header().Set("Location", next)
	v.WriteHeader(http.StatusSeeOther)
}

// localPath keeps a redirect on this site. Browsers read a backslash as a slash.
func localPath(next string) string {
	u, err := url.ParseRequestURI(next)
	if err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) || u.Path == "/signin" {
		return "/"
	}
	return next
}
