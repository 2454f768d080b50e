package xroad

import (
	"encoding/json"
	"errors"
	"io"
)

// readJSONList hands each entry of the array under key to add, and counts those of the wrong
// shape. It fails unless the document is whole and has that array.
func readJSONList[T any](r *reply, key string, add func(*T)) (odd int, err error) {
	return readJSONListIn(r, r.open(), key, add)
}

// readJSONListIn is readJSONList for a part of a reply.
func readJSONListIn[T any](r *reply, part io.Reader, key string, add func(*T)) (odd int, err error) {
	source := &guard{ctx: r.ctx, source: part}
	decoder := json.NewDecoder(&nesting{source: source, room: r.maxDepth})
	expect := func(want json.Delim) {
		if err != nil {
			return
		}
		var token json.Token
		token, err = decoder.Token()
		if err == nil && token != want {
			err = errNotAsked
		}
	}
	found := false
	expect('{')
	for err == nil && decoder.More() {
		var name json.Token
		name, err = decoder.Token()
		if err != nil {
			break
		}
		if name != key {
			err = decoder.Decode(new(json.RawMessage))
			source.unused = 0
			continue
		}
		found = true
		expect('[')
		for err == nil && decoder.More() {
			var entry T
			err = decoder.Decode(&entry)
			if err == nil {
				add(&entry)
			} else if errors.As(err, new(*json.UnmarshalTypeError)) {
				odd++
				err = nil
			}
			source.unused = 0
		}
		expect(']')
		source.unused = 0
	}
	expect('}')
	if err != nil {
		return 0, err
	}
	_, end := decoder.Token()
	if !found || !errors.Is(end, io.EOF) {
		return 0, errNotAsked
	}
	return odd, nil
}

// nesting fails once the JSON passing through it is nested too deeply.
type nesting struct {
	source            io.Reader
	room              int // levels left
	inString, escaped bool
}

func (n *nesting) Read(p []byte) (int, error) {
	if n.room < 0 {
		return 0, errTooDeep
	}
	size, err := n.source.Read(p)
	for _, b := range p[:size] {
		switch {
		case n.escaped:
			n.escaped = false
		case b == '"':
			n.inString = !n.inString
		case n.inString:
			n.escaped = b == '\\'
		case b == '{' || b == '[':
			n.room--
			if n.room < 0 {
				return 0, errTooDeep
			}
		case b == '}' || b == ']':
			n.room++
		}
	}
	return size, err
}
