package harvest

import (
	"bytes"
	"regexp"
)

var (
	// hosts are what a Security Server masks in a document's servers.
	hosts = regexp.MustCompile(`"url":"[a-z]+://[^/"]*`)
	// ending is what a document that was cut off gets from being read: an empty last value, and its brackets.
	ending = regexp.MustCompile(`(null|")?[\]}]*\s*$`)
)

// beginning reports whether a YAML document is only the start of the stored one. That may
// have been served with other comments or as JSON, so both are also compared as JSON text.
func (h *Harvest) beginning(fetched, stored []byte) bool {
	if bytes.HasPrefix(stored, fetched) {
		return true
	}
	h.cpu <- struct{}{}
	defer func() { <-h.cpu }()
	var texts [2][]byte
	for i, body := range [][]byte{fetched, stored} {
		doc, err := h.Reader.Read(body)
		if err == nil {
			texts[i], err = doc.JSON()
		}
		if err != nil {
			return false
		}
		texts[i] = hosts.ReplaceAllLiteral(texts[i], []byte(`"url":"`))
	}
	return bytes.HasPrefix(texts[1], ending.ReplaceAllLiteral(texts[0], nil))
}
