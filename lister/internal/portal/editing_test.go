package portal_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

func TestTwoEditorsLoseNothingThatTheyTyped(t *testing.T) {
	apptest.Each(t, ecosystem, func(_ *testing.T, s *apptest.Story) {
		s.Collect()
		path := "/services/" + getParcel
		visitor, editor := newReader(s), newReader(s).signIn()
		visitor.open(path).hides("Add a title")
		visitor.post("/annotate/"+getParcel, "title", "Mine").shows("Sign in")
		first, second := editor.open(path).shows("Add a title"), editor.open(path)

		long := strings.Repeat("x", 201)
		refused := first.press("Save", "title", long, "notes", "One\r\nTwo", "tags", "land, maps", "lifecycle", "deprecated")
		refused.answers(http.StatusUnprocessableEntity).shows("the limit is 200").hides("Theirs").holds("title", long).holds("notes", "One\nTwo")
		refused.press("Save", "title", "Parcels").shows("are saved", "Parcels", "Deprecated", "by administrator").holds("tags", "land, maps")

		conflict := second.press("Save", "title", "Plots").answers(http.StatusConflict).shows("Someone else", "Theirs", "Parcels").holds("title", "Plots")
		editor.post("/annotate/"+getParcel, "title", "Without a version").answers(http.StatusConflict)
		visitor.open(path).shows("Parcels", "One Two").hides("Plots")
		conflict.press("Save").shows("Plots", "Title, notes, tags, lifecycle changed").hides("Parcels")
		editor.open("/manage/acts").shows("/annotate/", getParcel)

		open := editor.open(path)
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Remove(getParcel) })
		s.Collect()
		open.press("Save", "contact", "The desk").answers(http.StatusConflict).shows("record is removed").holds("contact", "The desk")
		editor.open(path).hides("Edit the annotations")
	})
}

func TestRedactingNeedsAConfirmationAndMarksTheRecord(t *testing.T) {
	apptest.Each(t, ecosystem, func(_ *testing.T, s *apptest.Story) {
		describe(s, simulator.Field{Name: "id", Documentation: "The password is swordfish."})
		s.Sim.Edit(func(e *simulator.Ecosystem) { e.Member(member).Name = "Ann Private" })
		s.Collect()
		visitor, admin := newReader(s), newReader(s).signIn()
		visitor.open("/manage/redactions/" + member).shows("Sign in").hides("Ann Private")

		form := admin.open("/services/" + getParcel).follow("Redact").shows("cannot be undone")
		form = form.press("Redact", "reason", "A password").answers(http.StatusUnprocessableEntity).shows("confirm").holds("reason", "A password")
		visitor.open("/services/" + getParcel).shows("swordfish").hides("Redact")
		form.press("Redact", "confirmed", "on").shows("The description is erased from 1 record").follow("Redact").shows("No description to redact")
		visitor.open("/services/"+getParcel).shows("Redacted on", "It was redacted").hides("swordfish")
		visitor.open("/changes").follow("getParcel").shows("Redacted ·").hides("swordfish").hides("Breaking")

		form = admin.open("/members/"+member).follow("Redact").holds("text", "Ann Private")
		form.press("Redact", "text", "Bob", "confirmed", "on").answers(http.StatusUnprocessableEntity).shows("nowhere in the record")
		form.press("Redact", "confirmed", "on").shows("The name is erased").hides("Ann Private")
		visitor.open("/members").shows("Redacted").hides("Ann Private")
		admin.open("/manage/redactions").shows("A password", getParcel).hides("Ann Private")
		admin.open("/manage/acts").hides("Ann Private")
	})
}
