package cutover

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xrcat/xrcat/internal/model/cutoverplan"
	"github.com/xrcat/xrcat/internal/model/description"
)

// A comparison finds where two answers to one call differ in meaning.
type comparison struct {
	operation     string
	imported, now time.Time
	// start and end are the window of ListMembers.
	start, end time.Time
	zone       *time.Location
	reader     *description.Reader

	seed     maphash.Seed
	examples []cutoverplan.Example
	// found counts the differences under each label, and the unexplained under "".
	found map[string]int
}

func (c *comparison) replies(old, ours *reply) (cutoverplan.Counts, []cutoverplan.Example) {
	c.seed, c.found = maphash.MakeSeed(), map[string]int{}
	oldType, _, _ := mime.ParseMediaType(old.header.Get("Content-Type"))
	ourType, _, _ := mime.ParseMediaType(ours.header.Get("Content-Type"))
	oldTree, oldErr := parse(oldType, old.body.Bytes())
	ourTree, ourErr := parse(ourType, ours.body.Bytes())
	oldFault, ourFault := oldTree.fault(), ourTree.fault()
	switch {
	case old.code() != ours.code() || oldFault != ourFault:
		status := func(r *reply, fault string) string { return strings.TrimSpace(strconv.Itoa(r.code()) + " " + fault) }
		c.note("status", status(old, oldFault), status(ours, ourFault), c.explainFault(oldFault, ourFault, old.code(), ours.code()))
	case oldFault != "" || old.code() != http.StatusOK: // the same refusal
	case oldErr != nil || ourErr != nil || oldType != ourType:
		form := func(mediaType string, err error) string {
			if err != nil {
				return "unreadable " + mediaType
			}
			return mediaType
		}
		c.note("reply", form(oldType, oldErr), form(ourType, ourErr), "")
	default:
		c.nodes(oldTree, ourTree)
	}
	switch {
	case c.found[""] > 0:
		return cutoverplan.Counts{Differed: 1}, c.examples
	case len(c.found) > 0:
		return cutoverplan.Counts{Explained: 1}, c.examples
	}
	return cutoverplan.Counts{Agreed: 1}, nil
}

func (c *comparison) note(path, old, ours, label string) {
	// Keep one example for each label, to leave room for the other labels.
	c.found[label]++
	if c.found[label] == 1 || label == "" && c.found[label] <= 5 {
		c.examples = append(c.examples, cutoverplan.Example{
			Path: short(path, 300), Old: short(old, 100), New: short(ours, 100), Label: label,
		})
	}
}

func short(text string, limit int) string {
	cut := fmt.Sprintf("%.*s", limit, text)
	if len(cut) < len(text) {
		return cut + "…"
	}
	return text
}

func (c *comparison) nodes(old, ours *node) {
	if !c.sameValue(old, ours) {
		c.differ(difference{old, ours})
	}
	// Children are paired by name and key. Among several of one key, those with the same content go together.
	type twin struct {
		key     string
		content uint64
	}
	left := [2][]*node{old.children, ours.children}
	for _, exact := range []bool{true, false} {
		twinOf := func(n *node) twin {
			key := n.key()
			if key != "" || !exact {
				return twin{key: n.name + "[" + key}
			}
			return twin{n.name, c.content(n)}
		}
		waiting, paired := map[twin][]*node{}, map[*node]bool{}
		for _, n := range left[1] {
			t := twinOf(n)
			waiting[t] = append(waiting[t], n)
		}
		for _, n := range left[0] {
			t := twinOf(n)
			if len(waiting[t]) > 0 {
				other := waiting[t][0]
				waiting[t] = waiting[t][1:]
				paired[n], paired[other] = true, true
				c.nodes(n, other)
			}
		}
		for side := range left {
			left[side] = slices.DeleteFunc(slices.Clone(left[side]), func(n *node) bool { return paired[n] })
		}
	}
	for _, n := range left[0] {
		c.alone(difference{old: n}, ours)
	}
	for _, n := range left[1] {
		c.alone(difference{ours: n}, old)
	}
}

// alone notes a node that only one answer has. otherParent is where the other answer would have had it.
func (c *comparison) alone(d difference, otherParent *node) {
	n := d.either()
	if volatile(n.name) || d.old == nil && c.operation == "ListMembers" && n.name == "member" && !n.holds(c.inWindow) {
		return
	}
	c.note(n.path(), d.old.show(), d.ours.show(), c.explainAlone(d, otherParent))
}

func (c *comparison) differ(d difference) {
	c.note(d.old.path(), d.old.show(), d.ours.show(), c.explainValues(d))
}

func (c *comparison) sameValue(old, ours *node) bool {
	switch {
	case old.text == ours.text && old.kind == ours.kind, volatile(old.name):
		return true
	case old.isStamp():
		return c.sinceImport(old) || c.sinceImport(ours)
	case old.name == "externalId":
		return c.madeSinceImport(old) || c.madeSinceImport(ours)
	case old.isDescription():
		a, oldErr := c.reader.Read([]byte(old.text))
		b, ourErr := c.reader.Read([]byte(ours.text))
		return oldErr == nil && ourErr == nil && a.Fingerprint == b.Fingerprint
	}
	return false
}

// volatile reports whether a value only says when or by what the answer was made, and so is not compared.
func volatile(name string) bool {
	return name == "fetched" || name == "systemTime" || name == "appName" || name == "appVersion" || strings.HasSuffix(name, "LastFetched")
}

// content hashes what a node holds, whatever its order. Times of change are left out.
func (c *comparison) content(n *node) uint64 {
	if volatile(n.name) || n.isStamp() {
		return 0
	}
	var sum uint64
	for _, child := range n.children {
		sum += c.content(child)
	}
	return maphash.Comparable(c.seed, struct {
		name, text string
		children   uint64
	}{n.name, n.text, sum})
}

// time reads a stamp as SOAP, the REST routes or the exports write it. It is zero if the node holds none.
func (c *comparison) time(n *node) time.Time {
	if n != nil {
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
			t, err := time.ParseInLocation(layout, n.text, c.zone)
			if err == nil {
				return t
			}
		}
	}
	return time.Time{}
}

func (c *comparison) sinceImport(stamp *node) bool { return c.time(stamp).After(c.imported) }

func (c *comparison) madeSinceImport(id *node) bool {
	made, known := madeAt(id.text)
	return known && made.After(c.imported) || c.sinceImport(id.parent.child("created"))
}

func (c *comparison) inWindow(n *node) bool {
	return n.name == "changed" && !c.time(n).Before(c.start) && !c.time(n).After(c.end)
}

// isDay reports whether a node is an entry of the statistics. There "created" names the day, and must be compared.
func (n *node) isDay() bool { return strings.HasSuffix(n.name, "StatisticsList") }

func (n *node) isStamp() bool {
	return n.name == "changed" && n.text != "true" && n.text != "false" || n.name == "removed" ||
		strings.HasSuffix(n.name, "created") && !n.parent.isDay()
}

func (n *node) isDescription() bool {
	return len(n.children) == 0 && (n.name == "wsdl" || n.name == "openapi")
}

var keyNames = strings.Fields(`date xRoadInstance xroadInstance memberClass memberCode subsystemCode serviceCode
	serviceVersion serverCode guid businessId method path`)

// key tells an item from the others of its list. It is empty for those that only their content tells apart.
func (n *node) key() string {
	switch {
	case len(n.children) == 0:
		return ""
	case n.isDay():
		return n.value("created")
	}
	var parts []string
	for _, name := range keyNames {
		value := n.value(name)
		if value != "" {
			parts = append(parts, value)
		}
	}
	return strings.Join(parts, "/")
}

func (n *node) path() string {
	if n.parent == nil {
		return ""
	}
	key := n.key()
	if key != "" {
		return n.parent.path() + "/" + n.name + "[" + key + "]"
	}
	return n.parent.path() + "/" + n.name
}

func (n *node) show() string {
	switch {
	case n == nil:
		return "absent"
	case len(n.children) > 0:
		return "present"
	case n.within((*node).isDescription) || n.parent == nil || len(n.text) > 1000:
		return fmt.Sprintf("a text of %d bytes", len(n.text))
	case n.kind != "":
		return n.text
	}
	return `"` + n.text + `"`
}

// A difference is a place in two answers. One side is nil where only the other has it.
type difference struct{ old, ours *node }

func (d difference) either() *node { return cmp.Or(d.old, d.ours) }
