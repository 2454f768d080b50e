package simulator

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A release is an X-Road version such as "6.26". The empty one is 7.7.
type release string

func (r release) atLeast(major, minor int) bool {
	version := cmp.Or(strings.TrimSuffix(string(r), "-slim"), "7.7")
	first, second, _ := strings.Cut(version, ".")
	a, errA := strconv.Atoi(first)
	b, errB := strconv.Atoi(second)
	if errA != nil || errB != nil {
		panic(fmt.Sprintf(`simulator: release %q: want one such as "7.8"`, string(r)))
	}
	return a > major || a == major && b >= minor
}

func (r release) hasREST() bool         { return r.atLeast(6, 22) }
func (r release) listsEndpoints() bool  { return r.atLeast(7, 0) }
func (r release) namesSubsystems() bool { return r.atLeast(7, 7) }
func (r release) hasMessageLog() bool   { return !strings.HasSuffix(string(r), "-slim") }

var (
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
	respelled = strings.NewReplacer(
		"ClientProxy", "clientproxy", "ServerProxy", "serverproxy",
		"IOError", "io_error", "OutdatedGlobalConf", "global_conf_outdated",
	)
)

// spell writes a fault code, given in the old spelling, as this release does.
func (r release) spell(code string) string {
	if !r.atLeast(7, 8) {
		return code
	}
	return strings.ToLower(wordStart.ReplaceAllString(respelled.Replace(code), "${1}_$2"))
}
