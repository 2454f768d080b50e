package search

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// spellings gives the plain spelling of the letters that Unicode does not split into a base letter and an accent.
var spellings = map[rune]string{
	'ð': "d", 'þ': "th", 'æ': "ae", 'ø': "o", 'œ': "oe", 'ß': "ss", 'đ': "d", 'ł': "l", 'ı': "i", 'ŋ': "n", 'ŧ': "t", 'ħ': "h", 'ς': "σ",
	'’': "'", '‐': "-", '–': "-",
}

// Fold gives the form in which texts are compared: lower case, without diacritics, and with
// spaces for control characters. Indexes hold it, so a change here needs them rebuilt.
func Fold(text string) string {
	folded := make([]byte, 0, len(text))
	for _, r := range text {
		folded = appendFolded(folded, r)
	}
	return string(folded)
}

func appendFolded(folded []byte, r rune) []byte {
	switch {
	case r <= ' ' || r >= 0x7F && r <= 0xA0:
		return append(folded, ' ')
	case r >= 'A' && r <= 'Z':
		return append(folded, byte(r)+'a'-'A')
	case r < utf8.RuneSelf:
		return append(folded, byte(r))
	}
	for _, part := range norm.NFKD.String(string(r)) {
		part = unicode.ToLower(part)
		spelling, special := spellings[part]
		switch {
		case special:
			folded = append(folded, spelling...)
		case unicode.IsSpace(part) || part == utf8.RuneError || part == 0xFFFE || part == 0xFFFF: // SQLite reads these three alike
			folded = append(folded, ' ')
		case !unicode.In(part, unicode.Mn, unicode.Cf):
			folded = utf8.AppendRune(folded, part)
		}
	}
	return folded
}
