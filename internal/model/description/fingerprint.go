package description

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"regexp"
	"strings"
)

// A hasher writes a document's meaning in a canonical form, and digests it.
type hasher struct {
	noise      []*regexp.Regexp
	out        []byte
	attributes []*Node
}

func (h *hasher) finish() string {
	sum := sha256.Sum256(h.out)
	return hex.EncodeToString(sum[:])
}

func (h *hasher) mark(kind byte) { h.out = append(h.out, kind) }

func (h *hasher) text(text string) {
	h.out = append(binary.AppendUvarint(h.out, uint64(len(text))), text...)
}

// squeeze replaces a long run of bytes, written since start, with its digest. That keeps the buffer small.
func (h *hasher) squeeze(start int) {
	if len(h.out)-start > 4096 {
		sum := sha256.Sum256(h.out[start:])
		h.out = append(append(h.out[:start], '#'), sum[:]...)
	}
}

// A bag stands for items whose order has no meaning. It is the sum of their digests, which is the same in any order.
type bag [4]uint64

// collect moves what was written since start into the bag.
func (h *hasher) collect(b *bag, start int) {
	sum := sha256.Sum256(h.out[start:])
	var carry uint64
	for i := range b {
		b[i], carry = bits.Add64(b[i], binary.LittleEndian.Uint64(sum[8*i:]), carry)
	}
	h.out = h.out[:start]
}

func (h *hasher) bag(b *bag) {
	h.mark('+')
	for _, word := range b {
		h.out = binary.LittleEndian.AppendUint64(h.out, word)
	}
}

// generationTime matches a known generation time, and the two placeholders that Estonia's collector stores for one.
var generationTime = regexp.MustCompile(`(?i)^((genereerimise aeg|current time|generation time|generated( on| at)?) ?:? ?` +
	`\d{1,4}[-./]\d\d?[-./]\d{1,4}(T|,? )\d\d?:\d\d(:\d\d([.,]\d+)?)?|(current_time_deleted|genereerimise aeg: deleted)([.,]\d+)?)` +
	`( ?([AP]M|Z|UTC|GMT|[CE]ES?T)\b)?( ?[-+]\d\d:?\d\d)?`)

// Prose gives documentation as it is compared: folded, and without the known generation times.
func Prose(text string) string {
	text = Fold(text)
	var kept strings.Builder
	done := 0
	// The pattern is slow, so it is tried only where one of its words starts.
	for i := 0; i+5 < len(text); i++ {
		if !startsTimeWord(text[i : i+5]) {
			continue
		}
		match := generationTime.FindString(text[i:min(len(text), i+80)])
		if match != "" {
			kept.WriteString(text[done:i])
			done = i + len(match)
			i = done - 1
		}
	}
	if done == 0 {
		return text
	}
	return Fold(kept.String() + text[done:])
}

// startsTimeWord reports whether five letters can be the first of a match of generationTime.
func startsTimeWord(letters string) bool {
	first := letters[0] | 0x20 // in lower case
	return first == 'g' && strings.EqualFold(letters, "gener") || first == 'c' && strings.EqualFold(letters, "curre")
}

// quiet removes from a text what the --noise patterns match.
func (h *hasher) quiet(text string) string {
	for _, pattern := range h.noise {
		if pattern.MatchString(text) {
			text = Fold(pattern.ReplaceAllLiteralString(text, ""))
		}
	}
	return text
}

// WithoutHost cuts the scheme and the host from a URL, since they vary with the node that answers.
func WithoutHost(url string) string {
	scheme, rest, found := strings.Cut(url, "//")
	if !found || scheme != "" && !strings.HasSuffix(scheme, ":") || strings.ContainsAny(scheme, "/?#") {
		return url
	}
	end := strings.IndexAny(rest, "/?#")
	if end >= 0 {
		return rest[end:]
	}
	return ""
}
