package importer

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// settingsFiles are those that X-Road Catalog reads. A later one outranks an earlier.
var settingsFiles = []string{
	"version", "catalog-profile", "catalogdb", "lister", "collector", "catalogdb-production", "lister-production", "collector-production",
}

// maxSettings bounds a settings file and a value with its references filled in.
const maxSettings = 1 << 20

// A property is one key of the old settings, and what became of it.
type property struct {
	key, value, file string
	carried          bool
	// reason says why it was left, where that depends on its value.
	reason string
}

// oldSettings holds the properties by their folded keys.
type oldSettings map[string]*property

// foldKey ignores what Spring ignores in a key.
func foldKey(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "-")) }

var (
	shellExport = regexp.MustCompile(`(?m)^\s*export\s+`)
	quoted      = regexp.MustCompile(`^["']([^"']*)["']$`)
)

// readSettings also names the .properties files that X-Road Catalog would not have read.
func readSettings(dir string) (old oldSettings, unread []string, err error) {
	const remedy = "give --settings the folder of X-Road Catalog's settings, such as /etc/xroad/xroad-catalog"
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; %s", err, remedy)
	}
	files := make([]string, len(settingsFiles))
	for _, entry := range entries {
		name, isProperties := strings.CutSuffix(strings.ToLower(entry.Name()), ".properties")
		if i := slices.Index(settingsFiles, name); isProperties && i >= 0 && files[i] == "" {
			files[i] = entry.Name()
		} else if isProperties {
			unread = append(unread, entry.Name())
		}
	}
	old = oldSettings{}
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return file == "" }) {
		if err := old.load(filepath.Join(dir, file)); err != nil {
			return nil, nil, err
		}
	}
	if len(old) == 0 {
		return nil, nil, fmt.Errorf("%s holds no settings in collector-production.properties or its like; %s", dir, remedy)
	}
	return old, unread, nil
}

func (old oldSettings) load(path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() > maxSettings {
		return fmt.Errorf("%s is larger than 1 MiB, and so is no settings file: move it away", path)
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%w; run this as a user who may read it, such as xroad-catalog", err)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(charmap.ISO8859_1.NewDecoder()), raw)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// The library would fill in references from the environment, and knows nothing of Spring's defaults.
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))        // it would not continue a line that ends so
	loaded, err := loader.LoadBytes(shellExport.ReplaceAll(text, nil)) // the profile's file is a shell script
	if err != nil {
		return fmt.Errorf("%s: %w; write each setting as key=value, and a backslash as \\\\", path, err)
	}
	for key, value := range loaded.Map() {
		old[foldKey(key)] = &property{key: key, value: quoted.ReplaceAllString(strings.TrimSpace(value), "$1"), file: filepath.Base(path)}
	}
	return nil
}

var (
	reference   = regexp.MustCompile(`\$\{([^${}:]*)(:[^${}]*)?\}`)
	placeholder = regexp.MustCompile(`<[A-Z_ ]+>`)
)

// get gives a value with its references filled in. One that is of no use is empty, and gets a reason.
func (old oldSettings) get(key string) string {
	p := old[key]
	if p == nil {
		return ""
	}
	value := p.value
	for steps := 0; steps < 100 && len(value) < maxSettings; steps++ {
		match := reference.FindStringSubmatch(value)
		if match == nil {
			break
		}
		filling := strings.TrimPrefix(match[2], ":")
		if other := old[foldKey(match[1])]; other != nil && !strings.Contains(foldKey(other.key), "password") {
			filling = other.value
		} else if match[2] == "" {
			break
		}
		value = strings.Replace(value, match[0], filling, 1)
	}
	switch {
	case strings.Contains(value, "${"):
		p.reason = "it refers to a key that is not in these files, to a password, or to itself"
	case placeholder.MatchString(value):
		p.reason = "it holds a placeholder that was never filled in"
	case value == "":
		p.reason = "it is empty"
	default:
		return value
	}
	return ""
}

func (old oldSettings) carry(keys ...string) {
	for _, key := range keys {
		if p := old[key]; p != nil && p.reason == "" {
			p.carried = true
		}
	}
}

func (old oldSettings) leave(key, reason string) {
	if p := old[key]; p != nil && p.reason == "" {
		p.reason = reason
	}
}
