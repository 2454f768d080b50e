package description

// Unicode gives a document's bytes as text, in the way that Read takes them.
func Unicode(body []byte) (string, error) { return decode(body) }
