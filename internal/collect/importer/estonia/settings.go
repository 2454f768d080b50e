package estonia

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/collect/importer"
)

// reasons say why a key has no counterpart. The first whose prefix fits counts.
var reasons = []struct{ prefix, reason string }{
	{"storage_plugin", "xrcat keeps everything in db, and serves the files itself"},
	{"minio_", "xrcat writes to no bucket; copy the bucket to a folder to import it"},
	{"filtered_", "filtered_history.json always goes back 24 hours, 30 days and 12 months"},
	{"cleanup_interval", "xrcat deletes no history"},
	{"days_to_keep", "xrcat deletes no history; history.json lists one run a day of those older than retention"},
	{"logging-config", "use log-level and log-format"},
}

type translator struct {
	importer.Translation
	file string
	// unread holds the keys that have been neither carried over nor explained.
	unread map[string]yaml.Node
}

// Translate reads the collector's configuration file, which is YAML or JSON. zone is the old host's, and dir the folder
// of snapshots. Either is empty if unknown.
func Translate(file, zone, dir string) (importer.Translation, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return importer.Translation{}, fmt.Errorf("--settings: %w", err)
	}
	t := &translator{file: filepath.Base(file)}
	// The parser's own message can quote a secret.
	if yaml.Unmarshal(text, &t.unread) != nil || t.unread["server_url"].Kind == 0 {
		return importer.Translation{}, fmt.Errorf("--settings: %s is no YAML or JSON with the key server_url: "+
			"give the configuration file of Estonia's collector, or the folder of X-Road Catalog's .properties files", file)
	}
	t.Origin, t.NotCarried = "Estonia's collector", []importer.LeftKey{}
	t.toDo("Set db to a new SQLite file or an empty PostgreSQL database. Unset, it is xrcat.db.")
	t.Settings.Timezone = zone
	if zone == "" {
		t.toDo("The old host's time zone is in no file: translate again with --timezone.")
	}
	t.Settings.Schedule = "30 * * * *"
	t.toDo("schedule is that of the collector's own systemd timer. Check it against yours.")
	t.folder(dir)
	t.server()
	t.client()
	t.limits()
	t.replacements()
	t.exclusions()
	for _, key := range slices.Sorted(maps.Keys(t.unread)) {
		i := slices.IndexFunc(reasons, func(r struct{ prefix, reason string }) bool { return strings.HasPrefix(key, r.prefix) })
		if i < 0 {
			t.leave(key, "not understood")
		} else {
			t.leave(key, reasons[i].reason)
		}
	}
	return t.Translation, nil
}

func (t *translator) toDo(format string, args ...any) {
	t.ToDo = append(t.ToDo, fmt.Sprintf(format, args...))
}

func (t *translator) leave(key, reason string) {
	t.NotCarried = append(t.NotCarried, importer.LeftKey{File: t.file, Key: key, Reason: reason})
}

// take gives a key's value. That is zero if the key is missing or not of the form that want names.
func take[T any](t *translator, key, want string) T {
	var value, zero T
	node, found := t.unread[key]
	delete(t.unread, key)
	if found && node.Decode(&value) != nil {
		t.leave(key, "it is not "+want)
		return zero
	}
	return value
}

// path gives a file's name. The collector read a relative one from its own working directory.
func (t *translator) path(key string) string {
	path := take[string](t, key, "a path")
	if path != "" && !filepath.IsAbs(path) {
		t.toDo("%s is relative to the collector's working directory: make it absolute.", key)
	}
	return path
}

func (t *translator) folder(dir string) {
	t.Settings.From = cmp.Or(dir, t.path("output_path"))
	if t.Settings.From == "" {
		t.toDo("Set from to a folder that holds the snapshots.")
	}
}

func (t *translator) server() {
	s := &t.Settings
	s.ServerCA, s.ClientCert, s.ClientKey = t.path("server_cert"), t.path("client_cert"), t.path("client_key")
	address := take[string](t, "server_url", "a URL")
	if !strings.Contains(address, "://") { // as the collector does, which always verifies a certificate
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		t.leave("server_url", "it is no http or https URL")
		t.toDo("Set server to the Security Server's URL. Without it, xrcat serves but does not collect.")
		return
	}
	if u.User != nil || u.RawQuery != "" {
		t.leave("server_url", "its user, password and query were left out, since they can be secret")
	}
	s.Server = u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/")
}

func (t *translator) client() {
	instance := take[string](t, "instance", "a code")
	if instance != "" {
		t.Settings.Instance = []string{instance}
	}
	parts := take[[]string](t, "client", "a list")
	var client catalog.SubsystemID
	if len(parts) == 3 || len(parts) == 4 {
		client.Member = catalog.MemberID{Instance: parts[0], Class: parts[1], Code: parts[2]}
		client.Code = strings.Join(parts[3:], "")
	}
	id, err := catalog.ParseID(string(client.ID()))
	if err != nil {
		t.toDo("Set client to the INSTANCE/CLASS/MEMBER/SUBSYSTEM that collects: the old one is incomplete or not valid.")
	}
	t.Settings.Client = string(id)
}

func (t *translator) limits() {
	seconds := take[float64](t, "timeout", "a number")
	if seconds > 0 {
		t.Settings.Timeout = time.Duration(min(seconds, 86400) * float64(time.Second)).String()
		t.toDo("timeout is now for a whole call, not for each read. Raise it, or delete it for the default, if large descriptions time out.")
	}
	t.Settings.MaxCalls = max(take[int](t, "thread_count", "a whole number"), 0)
	if t.Settings.MaxCalls > 0 {
		t.toDo("max-calls is the old thread_count. Delete it to collect faster.")
	}
}

// exclusions completes the excluded codes to identifiers. The collector left those members out of its
// snapshots, so their classes are known only where a snapshot has the same member code.
func (t *translator) exclusions() {
	const membersKey, subsystemsKey = "excluded_member_codes", "excluded_subsystem_codes"
	members := membersByCode(t.Settings.From)
	exclude := func(key, member, subsystem string) {
		for _, id := range members[member] {
			t.Settings.Exclude = append(t.Settings.Exclude, string(catalog.SubsystemID{Member: id, Code: subsystem}.ID()))
		}
		if len(members[member]) == 0 {
			instance := cmp.Or(strings.Join(t.Settings.Instance, ""), "INSTANCE")
			id := catalog.SubsystemID{Member: catalog.MemberID{Instance: instance, Class: "CLASS", Code: member}, Code: subsystem}
			t.leave(key, fmt.Sprintf("no snapshot tells the member's class: add %q to exclude, with the class filled in", id.ID()))
		}
	}
	for _, code := range take[[]string](t, membersKey, "a list of codes") {
		exclude(membersKey, code, "")
	}
	for _, codes := range take[[][2]string](t, subsystemsKey, "a list of pairs of codes") {
		exclude(subsystemsKey, codes[0], codes[1])
	}
	if len(t.Settings.Exclude) > 0 {
		t.toDo("exclude stops the calls, but hides nothing: xrcat's own API and pages still list those members and subsystems.")
	}
}

// membersByCode reads the members of a folder's first and last snapshots. It is empty if there are none.
func membersByCode(dir string) map[string][]catalog.MemberID {
	members := map[string][]catalog.MemberID{}
	source, err := Open(dir)
	if err != nil {
		return members
	}
	defer source.Close()
	for _, f := range source.folders {
		for _, name := range slices.Concat(f.names[:min(len(f.names), 1)], f.names[max(len(f.names)-1, 0):]) {
			subsystems, _ := f.read(name, newReport()) // the import reports what cannot be read
			for _, s := range subsystems {
				if !slices.Contains(members[s.Member], s.ID().Member) {
					members[s.Member] = append(members[s.Member], s.ID().Member)
				}
			}
		}
	}
	return members
}
