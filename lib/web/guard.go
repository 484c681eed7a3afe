package web

import (
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	"fl/lib/web/api"
)

// policy lets nothing run or load but the page's own files. xterm.js needs its inline styles.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self'; " +
	"connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// hostOf returns the name and port in a setting, which may be written as a URL.
func hostOf(setting string) string {
	if _, rest, found := strings.Cut(setting, "://"); found {
		setting = rest
	}
	return strings.ToLower(strings.Trim(setting, " /"))
}

// allowedHosts returns each Host header by which the server may be reached.
func allowedHosts(o Options, bound *net.TCPAddr) (hosts []string) {
	names := []string{o.Host, bound.IP.String()}
	if bound.IP.IsLoopback() || bound.IP.IsUnspecified() {
		names = append(names, "localhost", "127.0.0.1")
	}
	if bound.IP.IsUnspecified() {
		own, _ := os.Hostname()
		names = append(names, own, own+".local")
		addresses, _ := net.InterfaceAddrs() // allow-hosts can name what this misses
		for _, address := range addresses {
			names = append(names, address.(*net.IPNet).IP.String())
		}
	}
	for _, name := range names {
		hosts = append(hosts, strings.TrimSuffix(strings.ToLower(net.JoinHostPort(name, strconv.Itoa(bound.Port))), ":80"))
	}
	for _, name := range o.AllowHosts {
		hosts = append(hosts, hostOf(name))
	}
	if o.NgrokDomain != "" {
		hosts = append(hosts, o.NgrokDomain)
	}
	return hosts
}

// guard turns away other sites. SameSite ignores ports, so an agent's own dev server would pass for this one,
// and a rebound name has an Origin that matches its Host. So each is checked against the list, port and all.
func (s *server) guard(next http.Handler) http.Handler {
	return api.Handler(func(w http.ResponseWriter, r *http.Request) error {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
		scheme, from, _ := strings.Cut(strings.ToLower(origin), "://")
		switch host := strings.ToLower(r.Host); {
		case !slices.Contains(s.hosts, host):
			return api.Refuse(http.StatusForbidden, "Host %q is not allowed; if it is yours, add it to the allow-hosts setting", r.Host)
		case origin != "" && (!slices.Contains(s.hosts, from) || scheme != "https" && (scheme != "http" || from == s.NgrokDomain)):
			return api.Refuse(http.StatusForbidden, "Origin %q is not allowed", origin)
		case strings.HasPrefix(r.URL.Path, "/api/") && (site == "cross-site" || site == "same-site"): // as for an image, which has no Origin
			return api.Refuse(http.StatusForbidden, "Requests from other sites are not allowed")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}
