package webhook

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/annotation"
	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
	"github.com/xrcat/xrcat/internal/publish/delivery"
)

// An event is the body in the format JSON. D is entryData or alertData.
type event[D any] struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Watch     string    `json:"watch,omitempty"`
	Data      *D        `json:"data,omitempty"`
}

// entryData is an entry of the log, with why it matters.
type entryData struct {
	catalog.Change
	verdict.Report
	Link        string                 `json:"link"`
	Contact     string                 `json:"contact,omitempty"`
	Deprecation annotation.Deprecation `json:"deprecation,omitzero"`
	Preview     *preview               `json:"preview,omitempty"`
}

// preview marks an entry about a test environment.
type preview struct {
	Production catalog.ID `json:"production"`
	Note       string     `json:"note"`
}

// alertData tells of a condition that is no entry of the log.
type alertData struct {
	ID          catalog.ID             `json:"id,omitempty"`
	Message     string                 `json:"message"`
	Link        string                 `json:"link"`
	Deprecation annotation.Deprecation `json:"deprecation,omitzero"`
	Failure     *runstate.Failure      `json:"failure,omitempty"`
	Hold        *runstate.Hold         `json:"hold,omitempty"`
}

var alertTypes = map[webhookstate.Kind]string{
	webhookstate.Sunset:    "sunset.near",
	webhookstate.Failing:   "collection.failing",
	webhookstate.Recovered: "collection.recovered",
	webhookstate.Stale:     "catalog.stale",
	webhookstate.Fresh:     "catalog.fresh",
	webhookstate.Held:      "removal.held",
}

// chatMessage is the body in the format Text, which the incoming webhooks of Slack, Teams and Mattermost take.
type chatMessage struct {
	Text string `json:"text"`
}

// idOf names a message the same on every attempt. An entry's time tells it from one with the
// same seq in a history that a restored backup has replaced.
func idOf(n delivery.Notice) string {
	if n.Change != nil {
		return fmt.Sprintf("%s_%d_%x", n.Hook, n.Seq, n.Change.Time.UnixMicro())
	}
	return fmt.Sprintf("%s_%s_%d_%x", n.Hook, n.Kind, n.Number, n.Queued.UnixMicro())
}

// bodyOf gives the value whose JSON tells a webhook of a notice.
func bodyOf(letter delivery.Letter, n delivery.Notice) any {
	if letter.Hook.Format == webhookstate.Text {
		return chatMessage{chatText(letter.Words(n))}
	}
	if n.Change == nil {
		data := alertData{n.Subject, letter.Words(n).Headline, n.Link, n.Deprecation, n.Failure, n.Hold}
		return event[alertData]{Type: alertTypes[n.Kind], Timestamp: n.Queued, Watch: letter.Watch.ID, Data: &data}
	}
	data := entryData{
		Change: *n.Change, Report: n.Findings.Report(), Link: n.Link, Contact: n.Contact, Deprecation: n.Deprecation,
	}
	e := event[entryData]{Type: fmt.Sprintf("%s.%s", data.Kind, data.Op), Timestamp: data.Time, Watch: letter.Watch.ID, Data: &data}
	if n.Kind == webhookstate.Preview {
		// A type of its own keeps a program from taking it for a change in production.
		e.Type = "service.preview"
		data.Preview = &preview{n.Subject, "This change is in a test environment, and not yet in production."}
	}
	return e
}

// testBody is what a webhook is sent to try it out.
func testBody(h webhookstate.Hook, now time.Time) any {
	if h.Format == webhookstate.Text {
		return chatMessage{"This is a test of a webhook of the X-Road catalogue."}
	}
	return event[alertData]{Type: "webhook.test", Timestamp: now, Watch: h.Watch}
}

// chatEscaper keeps a member's text from mentioning anyone or making a link. Slack's markup needs < and >.
// Mattermost and Teams read Markdown, where a zero-width space breaks up @channel and [text](address).
var chatEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "](", "]\u200b(")

// mention matches an @ that is not inside a word, as that of an e-mail address is.
var mention = regexp.MustCompile(`(^|[^\pL\pN])@`)

func chatEscape(text string) string {
	return mention.ReplaceAllString(chatEscaper.Replace(text), "${1}@\u200b")
}

func chatText(p delivery.Passage) string {
	lines := []string{chatEscape(p.Headline)}
	for _, line := range append(p.Causes, p.Facts...) {
		lines = append(lines, "- "+chatEscape(line))
	}
	return strings.Join(lines, "\n") + "\n\n" + p.Link
}
