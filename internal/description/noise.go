package description

// Noise gives the patterns that, with NewReader, make a reader of the same Rules.
func (r *Reader) Noise() []string {
	patterns := make([]string, len(r.noise))
	for i, pattern := range r.noise {
		patterns[i] = pattern.String()
	}
	return patterns
}

// MaxDepth is the deepest nesting that the reader takes.
func (r *Reader) MaxDepth() int { return r.maxDepth }
