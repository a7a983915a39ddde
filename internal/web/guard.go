package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
)

const securityPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// derived returns a value that only a holder of the token can make, and that does not give it away.
func derived(token, purpose string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

// guarded lets through only reads that have the token. A browser gives it once, in
// the link, and gets a cookie. Since cookies reach every port of a host, that holds
// a value derived from the token, opens pages alone, and has a name of its own.
func (s *server) guarded(next http.Handler) handler {
	session := &http.Cookie{
		Name: "salve-" + derived(s.Token, "name")[:8], Value: derived(s.Token, "session"),
		Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	opens := func(token string) bool { return hmac.Equal([]byte(derived(token, "session")), []byte(session.Value)) }
	return func(w http.ResponseWriter, r *http.Request) error {
		header := w.Header()
		header.Set("Content-Security-Policy", securityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")

		scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		cookie, _ := r.Cookie(session.Name)
		query, page := r.URL.Query(), !isForPrograms(r)
		switch {
		case page && opens(query.Get("token")):
			granted := *session
			granted.Secure = r.Header.Get("X-Forwarded-Proto") == "https"
			http.SetCookie(w, &granted)
			// The token leaves the address bar. One leading slash keeps the browser here.
			query.Del("token")
			rest := url.URL{Path: "/" + strings.TrimLeft(r.URL.Path, `/\`), RawQuery: query.Encode()}
			http.Redirect(w, r, rest.String(), http.StatusSeeOther)
			return nil
		case strings.EqualFold(scheme, "Bearer") && opens(strings.TrimSpace(bearer)):
		case page && cookie != nil && hmac.Equal([]byte(cookie.Value), []byte(session.Value)):
		default:
			header.Set("WWW-Authenticate", "Bearer")
			if page {
				return &refusal{http.StatusUnauthorized, "this needs the token: open the link that `salve serve` printed, or add ?token= and the value of SALVE_TOKEN"}
			}
			return &refusal{http.StatusUnauthorized, "this needs the token: send it as `Authorization: Bearer TOKEN`"}
		}
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			header.Set("Allow", "GET, HEAD")
			return &refusal{http.StatusMethodNotAllowed, "the dashboard is read-only"}
		}
		next.ServeHTTP(w, r)
		return nil
	}
}
