// Package testidp starts a real OpenID Connect provider for a test: Debian's Glewlwyd, on loopback,
// with a SQLite database of its own. It insists on PKCE.
package testidp

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// The one client of every provider.
const (
	ClientID     = "xrcat"
	ClientSecret = "a-secret-only-for-tests"
)

// password is everyone's. It is the one that Glewlwyd's schema gives its administrator.
const password = "password"

const schemaFile = "/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3"

const settings = `port=%d
bind_address="127.0.0.1"
external_url="%s"
login_url="login.html"
api_prefix="api"
log_mode="console"
log_level="ERROR"
cookie_secure=0
session_key="provider_session"
admin_scope="g_admin"
profile_scope="g_profile"
user_module_path="/usr/lib/glewlwyd/user"
client_module_path="/usr/lib/glewlwyd/client"
user_auth_scheme_module_path="/usr/lib/glewlwyd/scheme"
plugin_module_path="/usr/lib/glewlwyd/plugin"
hash_algorithm="SHA512"
database={type="sqlite3"; path="%s"}
`

// quickUsers lets users have groups, and spares the test the cost of hashing their passwords well.
const quickUsers = `
UPDATE g_user_module_instance SET gumi_parameters = json_set(gumi_parameters, '$."pbkdf2-iterations"', 1,
	'$."data-format".groups', json('{"multiple":true,"read":true,"write":true}'));
UPDATE g_client_module_instance SET gcmi_parameters = json_set(gcmi_parameters, '$."pbkdf2-iterations"', 1);`

const plugin = `{"module":"oidc","name":"oidc","display_name":"OpenID Connect","parameters":{
	"iss":%q,"jwt-type":"rsa","jwt-key-size":"256","key":%q,"cert":%q,"subject-type":"public","secret-type":"public",
	"access-token-duration":3600,"refresh-token-duration":3600,"code-duration":600,"allowed-scope":["openid"],
	"auth-type-code-enabled":true,"auth-type-token-enabled":false,"auth-type-id-token-enabled":false,"auth-type-none-enabled":false,
	"auth-type-password-enabled":false,"auth-type-client-enabled":false,"auth-type-refresh-enabled":false,
	"pkce-allowed":true,"pkce-required":true,"jwks-show":true,"name-claim":"mandatory","email-claim":"mandatory",
	"claims":[{"name":"groups","user-property":"groups","type":"string","mandatory":true,"on-demand":false,"scope":[]}]}}`

// A Provider runs until its test ends.
type Provider struct {
	// Issuer is its name, and where its configuration is found.
	Issuer string

	t     testing.TB
	api   string
	admin *http.Client
}

// A User is an account at the provider.
type User struct {
	Username string   `json:"username"`
	Name     string   `json:"name"`
	Email    string   `json:"email,omitempty"`
	Groups   []string `json:"groups,omitempty"`
}

// Start starts a provider, or skips the test.
func Start(t testing.TB) *Provider {
	t.Helper()
	schema, err := os.ReadFile(schemaFile)
	if err != nil {
		t.Skip("needs an OpenID Connect provider: install Debian's glewlwyd")
	}
	p := &Provider{t: t}
	db := testdb.SQLite(t)
	testdb.Exec(t, db, "BEGIN;"+string(schema)+quickUsers+"COMMIT;")
	port := p.freePort()
	site := fmt.Sprintf("http://127.0.0.1:%d", port)
	p.api, p.Issuer = site+"/api", site+"/api/oidc"
	file := filepath.Join(t.TempDir(), "glewlwyd.conf")
	p.must(os.WriteFile(file, fmt.Appendf(nil, settings, port, site, db), 0o600))

	server := exec.CommandContext(t.Context(), "glewlwyd", "--config-file", file)
	server.Stdout, server.Stderr = t.Output(), t.Output()
	p.must(server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test's context kills it
	apptest.Eventually(t, "the provider listens", func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", fmt.Sprintf("127.0.0.1:%d", port))
		return err == nil && conn.Close() == nil
	})

	jar, err := cookiejar.New(nil)
	p.must(err)
	p.admin = &http.Client{Jar: jar}
	p.logIn(p.admin, "admin")
	private, public := p.newKeys()
	p.call(p.admin, "POST", "/mod/plugin/", fmt.Sprintf(plugin, p.Issuer, private, public))
	return p
}

// AddClient registers xrcat with the address that browsers are sent back to.
func (p *Provider) AddClient(callback string) {
	p.t.Helper()
	p.call(p.admin, "POST", "/client/", fmt.Sprintf(`{"client_id":%q,"name":"xrcat","confidential":true,"password":%q,"redirect_uri":[%q],
		"authorization_type":["code"],"token_endpoint_auth_method":["client_secret_basic"],"scope":[],"enabled":true}`,
		ClientID, ClientSecret, callback))
}

// AddUser makes an account.
func (p *Provider) AddUser(user User) {
	p.t.Helper()
	p.putUser("POST", "/user/", user)
}

// SetUser replaces an account's name, address and groups.
func (p *Provider) SetUser(user User) {
	p.t.Helper()
	p.putUser("PUT", "/user/"+user.Username, user)
}

func (p *Provider) putUser(method, path string, user User) {
	p.t.Helper()
	body, err := json.Marshal(struct {
		User
		Password string   `json:"password"`
		Scope    []string `json:"scope"`
		Enabled  bool     `json:"enabled"`
	}{user, password, []string{"openid"}, true})
	p.must(err)
	p.call(p.admin, method, path, string(body))
}

// LogIn does for a browser what the provider's login page does with its scripts: it gives the
// password and the user's consent. It gives the address at which that page then goes on.
func (p *Provider) LogIn(browser *http.Client, username, authorization string) (next string) {
	p.t.Helper()
	p.logIn(browser, username)
	p.call(browser, "PUT", "/auth/grant/"+ClientID, `{"scope":"openid"}`)
	return authorization + "&g_continue"
}

func (p *Provider) logIn(browser *http.Client, username string) {
	p.t.Helper()
	p.call(browser, "POST", "/auth/", fmt.Sprintf(`{"username":%q,"password":%q}`, username, password))
}

func (p *Provider) call(browser *http.Client, method, path, body string) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.api+path, strings.NewReader(body))
	p.must(err)
	request.Header.Set("Content-Type", "application/json")
	response, err := browser.Do(request)
	p.must(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reply, _ := io.ReadAll(response.Body)
		p.t.Fatalf("the provider answered %s %s with %s: %s", method, path, response.Status, reply)
	}
}

func (p *Provider) freePort() int {
	listener, err := new(net.ListenConfig).Listen(p.t.Context(), "tcp", "127.0.0.1:0")
	p.must(err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func (p *Provider) newKeys() (private, public []byte) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	p.must(err)
	publicDER, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	p.must(err)
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
		pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicDER})
}

func (p *Provider) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}
