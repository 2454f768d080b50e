package i18n

import (
	"strconv"
	"strings"
	"time"

	goi18n "github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// A Language writes messages, numbers and dates for the readers of one language.
// What it gives is plain text, which a page still has to escape.
type Language struct {
	tag       language.Tag
	messages  catalogue
	localizer *goi18n.Localizer
	numbers   *message.Printer
}

// Code is the language's BCP 47 tag, such as fi.
func (l *Language) Code() string { return l.tag.String() }

// Name is what the language's own readers call it.
func (l *Language) Name() string {
	if l.messages["language.name"][l.tag] == nil {
		return l.Code()
	}
	return l.T("language.name")
}

// Missing lists the messages that the language lacks, and so shows in English.
func (l *Language) Missing() (ids []string) {
	for _, id := range l.messages.ids() {
		if l.messages[id][l.tag] == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// T gives a message. The pairs are the names and values of its placeholders.
func (l *Language) T(id string, pairs ...string) string {
	return l.localize(&goi18n.LocalizeConfig{MessageID: id, TemplateData: valuesOf(pairs)})
}

// N gives the plural form of a message that suits n, which the message has as Count.
func (l *Language) N(id string, n int, pairs ...string) string {
	values := valuesOf(pairs)
	values["Count"] = l.Number(n)
	return l.localize(&goi18n.LocalizeConfig{MessageID: id, TemplateData: values, PluralCount: n})
}

// Word gives the message that a topic has for a code, such as in_liquidation. A code without one is shown as it is.
func (l *Language) Word(topic, code string) string {
	id := topic + "." + strings.ToLower(code)
	if l.messages[id] == nil {
		return code
	}
	return l.T(id)
}

func (l *Language) localize(config *goi18n.LocalizeConfig) string {
	// With an error the library still gives the best text that it has: the English one, or the general plural form.
	text, _ := l.localizer.Localize(config)
	if text == "" {
		return config.MessageID
	}
	return text
}

func valuesOf(pairs []string) map[string]string {
	values := make(map[string]string, len(pairs)/2+1)
	for i := 0; i+1 < len(pairs); i += 2 {
		values[pairs[i]] = pairs[i+1]
	}
	return values
}

// Number writes a whole number with the language's digit groups.
func (l *Language) Number(n int) string { return l.numbers.Sprintf("%d", n) }

// Decimal writes a number with one decimal.
func (l *Language) Decimal(n float64) string { return l.numbers.Sprintf("%.1f", n) }

// Day writes the date that t reads in its own location, such as 2 Jan 2031.
func (l *Language) Day(t time.Time) string { return l.date("date.day", t) }

// ShortDay is Day without the year.
func (l *Language) ShortDay(t time.Time) string { return l.date("date.short_day", t) }

// LongDay is Day in full words, with the weekday.
func (l *Language) LongDay(t time.Time) string { return l.date("date.long_day", t) }

// Month writes the month and the year.
func (l *Language) Month(t time.Time) string { return l.date("date.month", t) }

// Clock writes the time of day.
func (l *Language) Clock(t time.Time) string { return l.date("date.clock", t) }

// Stamp writes the date, the time of day and the zone.
func (l *Language) Stamp(t time.Time) string { return l.date("date.stamp", t) }

func (l *Language) date(id string, t time.Time) string { return l.T(id, dateParts(t, l.listed)...) }

// listed picks one name from a message that lists the months or the weekdays.
func (l *Language) listed(id string, index int) string {
	return strings.TrimSpace(strings.Split(l.T(id), ",")[index])
}

// listLengths says how many names each such list must have.
var listLengths = map[string]int{"date.months": 12, "date.short_months": 12, "date.weekdays": 7}

// dateParts are the placeholders that every form of a date may use.
func dateParts(t time.Time, listed func(id string, index int) string) []string {
	month := int(t.Month())
	sinceMonday := (int(t.Weekday()) + 6) % 7
	return []string{
		"D", strconv.Itoa(t.Day()), "DD", t.Format("02"), "M", strconv.Itoa(month), "MM", t.Format("01"), "Year", strconv.Itoa(t.Year()),
		"Month", listed("date.months", month-1), "Mon", listed("date.short_months", month-1), "Weekday", listed("date.weekdays", sinceMonday),
		"H", strconv.Itoa(t.Hour()), "HH", t.Format("15"), "Minute", t.Format("04"), "Zone", t.Format("MST"),
	}
}

// Ago says how long ago something was, in its largest whole unit up to days. A negative age lies in the future.
func (l *Language) Ago(age time.Duration) string {
	for _, unit := range []struct {
		length       time.Duration
		past, future string
	}{
		{24 * time.Hour, "ago.days", "ago.in_days"},
		{time.Hour, "ago.hours", "ago.in_hours"},
		{time.Minute, "ago.minutes", "ago.in_minutes"},
	} {
		n := int(age / unit.length)
		if n > 0 {
			return l.N(unit.past, n)
		}
		if n < 0 {
			return l.N(unit.future, -n)
		}
	}
	if age < 0 {
		return l.T("ago.soon")
	}
	return l.T("ago.now")
}

// Duration writes a length of time in the units' symbols, which all languages share.
func (l *Language) Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return l.Number(int(d.Milliseconds())) + " ms"
	case d < time.Minute:
		return l.Decimal(d.Seconds()) + " s"
	}
	return l.Number(int(d/time.Minute)) + " min " + l.Number(int(d%time.Minute/time.Second)) + " s"
}
