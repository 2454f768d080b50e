package importer

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/runstate"
)

// A Translation is another catalogue's settings as xrcat's. It holds no secret.
type Translation struct {
	// Origin names that catalogue.
	Origin   string   `json:"-"`
	Settings Settings `json:"settings"`
	// ToDo lists what the operator has to decide or supply.
	ToDo       []string  `json:"to_do"`
	NotCarried []LeftKey `json:"not_carried"`
}

// Settings are keys of xrcat's settings file.
type Settings struct {
	From         string   `toml:"from,omitempty" json:"from,omitempty"`
	Server       string   `toml:"server,omitempty" json:"server,omitempty"`
	Client       string   `toml:"client,omitempty" json:"client,omitempty"`
	Timezone     string   `toml:"timezone,omitempty" json:"timezone,omitempty"`
	Schedule     string   `toml:"schedule,omitempty" json:"schedule,omitempty"`
	Retention    string   `toml:"retention,omitempty" json:"retention,omitempty"`
	Pool         []string `toml:"pool,omitempty" json:"pool,omitempty"`
	Registry     []string `toml:"registry,omitempty" json:"registry,omitempty"`
	Listen       string   `toml:"listen,omitempty" json:"listen,omitempty"`
	SharedParams string   `toml:"shared-params,omitempty" json:"shared-params,omitempty"`
	Instance     []string `toml:"instance,omitempty" json:"instance,omitempty"`
	ServerCA     string   `toml:"server-ca,omitempty" json:"server-ca,omitempty"`
	ClientCert   string   `toml:"client-cert,omitempty" json:"client-cert,omitempty"`
	ClientKey    string   `toml:"client-key,omitempty" json:"client-key,omitempty"`
	Timeout      string   `toml:"timeout,omitempty" json:"timeout,omitempty"`
	MaxCalls     int      `toml:"max-calls,omitempty" json:"max-calls,omitempty"`
	Noise        []string `toml:"noise,omitempty" json:"noise,omitempty"`
	Exclude      []string `toml:"exclude,omitempty" json:"exclude,omitempty"`
}

// A LeftKey is an old setting that was not carried over. Its value is never shown.
type LeftKey struct {
	File   string `json:"file"`
	Key    string `json:"key"`
	Reason string `json:"reason"`
}

const own = "xroad-catalog."

// reasons say why a key has no counterpart. The first whose prefix fits counts.
var reasons = []struct{ prefix, reason string }{
	{own + "fetch-wsdl-host", "X-Road Catalog never read it"},
	{own + "fetch-openapi-host", "X-Road Catalog never read it"},
	{own + "fetch-rest-pool-size", "plain REST services need no pool"},
	{own + "flush-log-", "old errors are deleted at each run"},
	{own + "ssl-keystore-password", "a secret, needed only to convert the keystore"},
	{own + "ssl-keystore", "if the file exists, convert it to PEM and set client-cert and client-key"},
	{own + "fetch-companies-", "the registries are asked about the members, as often as registry-max-age says"},
	{own + "fetch-organizations-", "the registries are asked about the members, as often as registry-max-age says"},
	{own + "max-organizations-", "xrcat keeps to the registry's own limit"},
	{own + "app-", "the heartbeat always says X-Road Catalog Lister 3.0.7"},
	{"spring.datasource.password", "a secret: give it to the import in PGPASSWORD"},
	{"server.port", "the start script set the port; change listen for another"},
	{"server.ssl.", "convert the keystore to PEM and set tls-cert and tls-key"},
	{"server.servlet.context-path", "put a reverse proxy in front of xrcat for a path prefix"},
	{"logging.", "use log-level and log-format"},
	{"springdoc.", "xrcat always describes its API"},
	{"spring.", "internal to the Java framework"},
}

type translator struct {
	oldSettings
	Translation
}

// Translate reads the .properties files in dir. zone is the old host's, or empty if unknown.
func Translate(dir, zone string) (Translation, error) {
	old, unread, err := readSettings(dir)
	if err != nil {
		return Translation{}, err
	}
	t := &translator{old, Translation{Origin: "X-Road Catalog", Settings: Settings{Timezone: zone}, NotCarried: []LeftKey{}}}
	t.toDo("Set db to a new SQLite file or an empty PostgreSQL database, never to the old one. Unset, it is xrcat.db.")
	if zone == "" {
		t.toDo("The old host's time zone is in no file: translate again with --timezone. Until then, hours are in UTC.")
	}
	t.database()
	t.server()
	t.client()
	t.schedule()
	t.collecting()
	t.serving()
	for _, file := range unread {
		t.toDo("Look through %q, which was not read: X-Road Catalog reads no file of that name.", file)
	}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		for _, r := range reasons {
			if strings.HasPrefix(key, r.prefix) {
				t.leave(key, r.reason)
			}
		}
		if p := old[key]; !p.carried {
			t.NotCarried = append(t.NotCarried, LeftKey{p.file, p.key, cmp.Or(p.reason, "not understood")})
		}
	}
	slices.SortStableFunc(t.NotCarried, func(a, b LeftKey) int { return cmp.Compare(a.File, b.File) })
	return t.Translation, nil
}

// TOML gives a settings file, with the rest as comments.
func (t Translation) TOML() (string, error) {
	var out strings.Builder
	fmt.Fprintf(&out, "# Settings for xrcat --config, made from those of %s.\n\n", t.Origin)
	if err := toml.NewEncoder(&out).Encode(t.Settings); err != nil {
		return "", err
	}
	out.WriteString("\n# To do:\n")
	for _, task := range t.ToDo {
		fmt.Fprintf(&out, "#   %s\n", task)
	}
	file := ""
	for _, left := range t.NotCarried {
		if left.File != file {
			file = left.File
			fmt.Fprintf(&out, "\n# Not carried over from %s:\n", file)
		}
		// Quoting keeps a key with a line break inside its comment.
		fmt.Fprintf(&out, "#   %s: %s\n", strings.Trim(strconv.Quote(left.Key), `"`), left.Reason)
	}
	return out.String(), nil
}

func (t *translator) toDo(format string, args ...any) {
	t.ToDo = append(t.ToDo, fmt.Sprintf(format, args...))
}

// number gives a whole number in a range, or fallback.
func (t *translator) number(key string, least, most, fallback int) int {
	text := t.get(key)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		t.leave(key, fmt.Sprintf("it is no whole number from %d to %d", least, most))
		return fallback
	}
	t.carry(key)
	return n
}

// address gives an HTTP URL without the parts that can hold a secret.
func (t *translator) address(key string) string {
	text := t.get(key)
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		t.leave(key, "it is no http or https URL")
		return ""
	}
	if u.User != nil || u.RawQuery != "" {
		t.leave(key, "its user, password and query were left out, since they can be secret")
	}
	return u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/")
}

func (t *translator) database() {
	const key, userKey = "spring.datasource.url", "spring.datasource.username"
	jdbc, err := url.Parse(strings.TrimPrefix(t.get(key), "jdbc:"))
	if err != nil || jdbc.Scheme != "postgresql" {
		t.leave(key, "it is no jdbc:postgresql: URL")
		t.leave(userKey, "there is no URL to put it in")
		return
	}
	from := url.URL{Scheme: "postgres", Host: cmp.Or(jdbc.Host, "localhost"), Path: cmp.Or(jdbc.Path, "/"+jdbc.Opaque)}
	options, kept := jdbc.Query(), url.Values{}
	if user := cmp.Or(options.Get("user"), t.get(userKey)); user != "" {
		from.User = url.User(user)
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		switch name {
		case "sslmode", "sslrootcert":
			kept.Set(name, options.Get(name))
		case "currentSchema":
			kept.Set("search_path", options.Get(name))
		case "ssl":
			if options.Get(name) != "false" {
				kept.Set("sslmode", "verify-full") // as in JDBC, unless sslmode follows
			}
		case "user":
		default:
			t.NotCarried = append(t.NotCarried, LeftKey{t.oldSettings[key].file, key + "?" + name, "a secret, or an option of the Java driver"})
		}
	}
	from.RawQuery = kept.Encode()
	t.Settings.From = from.String()
	t.carry(key, userKey)
}

func (t *translator) server() {
	for _, key := range []string{own + "security-server-host", own + "webservices-endpoint", own + "list-clients-host"} {
		address := t.address(key)
		if t.Settings.Server = cmp.Or(t.Settings.Server, address); address != t.Settings.Server {
			t.leave(key, "it differs from server, and xrcat sends every call to that one address")
		}
		t.carry(key)
	}
	if t.Settings.Server == "" {
		t.toDo("Set server to the Security Server's URL. Without it, xrcat serves but does not collect.")
	}
}

func (t *translator) client() {
	keys := []string{own + "xroad-instance", own + "member-class", own + "member-code", own + "subsystem-code"}
	member := catalog.MemberID{Instance: t.get(keys[0]), Class: t.get(keys[1]), Code: t.get(keys[2])}
	subsystem := catalog.SubsystemID{Member: member, Code: t.get(keys[3])}
	id, err := catalog.ParseID(string(subsystem.ID()))
	if p := t.oldSettings[keys[3]]; err != nil || p != nil && p.value != "" && subsystem.Code == "" {
		for _, key := range keys {
			t.leave(key, "the collector's identifier is incomplete or not valid")
		}
		t.toDo("Set client to the INSTANCE/CLASS/MEMBER/SUBSYSTEM that collects.")
		return
	}
	t.Settings.Client = string(id)
	t.carry(keys...)
}

func (t *translator) schedule() {
	const unlimited, interval = own + "fetch-run-unlimited", own + "collector-interval-min"
	const afterKey, beforeKey = own + "fetch-time-after-hour", own + "fetch-time-before-hour"
	switch strings.ToLower(t.get(unlimited)) { // Spring's words for true and false
	case "true", "yes", "on", "1":
		t.carry(unlimited)
		t.leave(afterKey, "the runs are not limited to a window")
		t.leave(beforeKey, "the runs are not limited to a window")
		t.Settings.Schedule = fmt.Sprintf("@every %dm", t.number(interval, 1, 1e6, 20))
		return
	case "false", "no", "off", "0":
		t.carry(unlimited)
	default:
		t.leave(unlimited, "it is neither true nor false")
	}
	after, before := t.number(afterKey, 0, 23, 3), t.number(beforeKey, 0, 23, 4)
	var times string
	switch {
	case before <= after:
		t.leave(interval, "the window is empty")
		t.toDo("The old window from hour %d to hour %d is empty, so nothing was collected: set schedule.", after, before)
		t.Settings.Schedule = "off"
		return
	case before == after+1:
		t.leave(interval, "a window of one hour becomes one run a day")
		times = fmt.Sprintf("0 %d", after)
	default:
		minutes := t.number(interval, 1, 1e6, 20)
		if times = fmt.Sprintf("*/%d %d-%d", minutes, after, before-1); minutes >= 60 {
			times = fmt.Sprintf("0 %d-%d/%d", after, before-1, minutes/60)
		}
	}
	t.Settings.Schedule = fmt.Sprintf("CRON_TZ=%s %s * * *", cmp.Or(t.Settings.Timezone, "UTC"), times)
}

func (t *translator) collecting() {
	if days := t.number(own+"error-log-length-in-days", 1, 36500, 0); days > 0 {
		t.Settings.Retention = fmt.Sprintf("%dh", 24*days)
	}
	pools := []string{"list-methods", "fetch-wsdl", "fetch-openapi"}
	if t.finnish() {
		t.registries()
		pools = append(pools, "fetch-organizations", "fetch-companies")
	}
	for _, pool := range pools {
		if size := t.number(own+pool+"-pool-size", 1, runstate.MaxPoolSize, 0); size > 0 {
			t.Settings.Pool = append(t.Settings.Pool, fmt.Sprintf("%s=%d", pool, size))
		}
	}
}

func (t *translator) finnish() bool {
	const key = "catalog-profile"
	profile, _, _ := strings.Cut(strings.ToLower(t.get(key)), "#")
	switch strings.Trim(profile, "\"' \t") {
	case "fi":
		t.carry(key)
		return true
	case "default":
		t.carry(key)
	default:
		t.leave(key, "it is neither default nor fi")
		t.toDo(`No profile was found in catalog-profile.properties. If it was fi, set registry = ["ptv", "ytj"].`)
	}
	for key := range t.oldSettings {
		if strings.HasPrefix(key, own) && (strings.Contains(key, "-organizations-") || strings.Contains(key, "-companies-")) {
			t.leave(key, "only the fi profile uses it")
		}
	}
	return false
}

func (t *translator) registries() {
	ptv := "ptv"
	if address := t.address(own + "fetch-organizations-url"); address != "" && address != "https://api.palvelutietovaranto.suomi.fi/api/v11/Organization" {
		ptv += "=" + address
	}
	t.carry(own + "fetch-organizations-url")
	t.leave(own+"fetch-companies-url", "xrcat asks the register's newer interface; for a proxy, write ytj=URL in registry")
	t.Settings.Registry = []string{ptv, "ytj"}
}

func (t *translator) serving() {
	t.Settings.Listen = net.JoinHostPort(strings.Trim(t.get("server.address"), "[]"), "8070")
	t.Settings.SharedParams = t.get(own + "shared-params-file")
	if t.Settings.SharedParams != "" {
		t.toDo("Let xrcat read shared-params (it needs the group xroad), or delete that line to list the servers that xrcat collects.")
	}
	t.carry("server.address", own+"shared-params-file")
	t.toDo("listen is the old lister's address. While both run on one host, give xrcat another port.")
}
