package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xrcat/xrcat/catalog"
)

// The points for how a word lies in a text, on top of the weight of the place.
const (
	whole     = 55
	wholePart = 25
	opening   = 10
	partStart = 5
	// inParent is the score of a word that is only in the parents' part of the identifier.
	inParent = 1
)

// rate raises the score of each word that is in a folded text, and reports whether any was.
func (r *Ranking) rate(s scores, weight int16, text string) (matched bool) {
	for i, word := range r.sought {
		at := strings.Index(text, word)
		if at < 0 {
			continue
		}
		points := weight
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(word):])
		switch {
		case len(word) == len(text):
			points += whole
		case !inWord(before) && !inWord(after):
			points += wholePart
		case at == 0:
			points += opening
		case !inWord(before):
			points += partStart
		}
		s[i] = max(s[i], points)
		matched = true
	}
	return matched
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// rateID scores the words that hold a slash, such as land/getParcel. Such a word must reach into the last part of the identifier.
func (r *Ranking) rateID(s scores, id catalog.ID) (matched bool) {
	for i, word := range r.words {
		if !strings.Contains(word, "/") {
			continue
		}
		text := Fold(string(id))
		at := strings.LastIndex(text, word)
		if at >= 0 && at+len(word) > ownPart(text) {
			points := InID.weight()
			if at+len(word) == len(text) {
				points += whole
			}
			s[i] = max(s[i], points)
			matched = true
		}
	}
	return matched
}

// ownPart gives the position where an identifier's last part begins. A server's follows its owner's code and a colon.
func ownPart(id string) int {
	if catalog.ID(id).Kind() == catalog.KindServer {
		return strings.IndexByte(id, ':') + 1
	}
	return strings.LastIndexByte(id, '/') + 1
}

// complete reports whether a record has every word. The rest of its identifier can supply
// some, so that "land parcel" finds getParcel in the subsystem land.
func (r *Ranking) complete(id catalog.ID, s scores) bool {
	var text string
	for i, word := range r.words {
		if s[i] > 0 {
			continue
		}
		if text == "" {
			text = Fold(string(id))
		}
		if !strings.Contains(text, word) {
			return false
		}
		s[i] = inParent
	}
	return true
}
