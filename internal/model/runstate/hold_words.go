package runstate

import (
	"fmt"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// Effect says what carrying the hold out does, in words that follow "would".
func (h Hold) Effect() string {
	if h.Reason == CutOff {
		return "replace the description with the shorter one"
	}
	var effects []string
	if total := h.Removes.Total(); total > 0 {
		effects = append(effects, fmt.Sprintf("remove %s: %s", several(total, "record"), h.Removes.words()))
	}
	if unhosted := len(h.Records) - h.Removes.Servers; h.Call == catalog.GlobalConf && unhosted > 0 {
		effects = append(effects, fmt.Sprintf("leave %s on no server", several(unhosted, "subsystem")))
	}
	if len(effects) == 0 {
		return "accept an empty list"
	}
	return strings.Join(effects, ", and ")
}

// Outlook says in a sentence whether and when the hold is carried out by itself.
func (h Hold) Outlook(stamp func(time.Time) string) string {
	state := h.State()
	switch {
	case state == HoldConfirmed:
		return "It is confirmed: the next run that sees it carries it out."
	case state == HoldRejected:
		return "It is rejected: the records stay while the same removal is seen, until it is confirmed."
	case state == AwaitsGrace && h.Due.IsZero():
		return "It is carried out by itself in the first run after its grace ends."
	case state == AwaitsGrace:
		return fmt.Sprintf("It is carried out by itself in the first run after %s.", stamp(h.Due))
	}
	runs := several(h.RunsLeft, "more scheduled run")
	if h.Due.IsZero() {
		return fmt.Sprintf("It is carried out by itself once seen by %s, or by xrcat collect as often. No run is scheduled now.", runs)
	}
	return fmt.Sprintf("It is carried out by itself on %s, if seen by %s.", stamp(h.Due), runs)
}

func (c Counts) words() string {
	var words []string
	add := func(n int, noun string) {
		if n > 0 {
			words = append(words, several(n, noun))
		}
	}
	add(c.Members, "member")
	add(c.Subsystems, "subsystem")
	add(c.Services, "service")
	add(c.Servers, "server")
	add(c.Organizations, "organisation")
	return strings.Join(words, ", ")
}

func several(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
