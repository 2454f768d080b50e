package monitoring

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/xrcat/xrcat/internal/model/usage"
)

const (
	// maxLine is far above any record's length.
	maxLine = 1 << 20
	// maxRemembered bounds the kinds of line that are remembered while a day is read.
	maxRemembered = 200_000
)

var errBadPath = errors.New("its restPath is no JSON string")

// A lineKind stands for all the lines that differ only in their path. It holds hashes of what comes before and after that.
// The hashes have 64 bits and a random seed, so a clash among a day's kinds is not to be expected, and cannot be arranged.
type lineKind struct{ before, after uint64 }

// readDay counts a gzipped stream with one record a line, and gives the number of records.
// A day has tens of millions of lines but only thousands of kinds, so JSON is decoded once for each kind.
func (c *counter) readDay(body io.Reader, day usage.Day) (records int, err error) {
	unpacked, err := gzip.NewReader(bufio.NewReaderSize(body, 64<<10))
	if err != nil {
		return 0, err
	}
	lines := bufio.NewScanner(unpacked)
	lines.Buffer(make([]byte, 0, 256<<10), maxLine)
	seed, buckets := maphash.MakeSeed(), map[lineKind]*bucket{}
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		records++
		before, path, after, err := cutPath(line)
		if err != nil {
			return 0, fmt.Errorf("record %d: %w", records, err)
		}
		kind := lineKind{maphash.Bytes(seed, before), maphash.Bytes(seed, after)}
		b, known := buckets[kind]
		if !known {
			var r record
			if err := json.Unmarshal(line, &r); err != nil {
				return 0, fmt.Errorf("record %d: %w", records, err)
			}
			b, err = c.bucketOf(&r, day)
			if err != nil {
				return 0, err
			}
			if len(buckets) == maxRemembered {
				clear(buckets)
			}
			buckets[kind] = b
		}
		c.add(b, path)
	}
	return records, lines.Err()
}

// cutPath takes the value of restPath out of a trimmed line. A line without a path is all in before.
func cutPath(line []byte) (before []byte, path string, after []byte, err error) {
	value := pathValue(line)
	if !bytes.HasPrefix(value, []byte(`"`)) || bytes.HasPrefix(value, []byte(`""`)) {
		return line, "", nil, nil
	}
	before = line[:len(line)-len(value)]
	end := 1 + bytes.IndexByte(value[1:], '"')
	if end > 0 && bytes.IndexByte(value[:end], '\\') < 0 {
		return before, string(value[1:end]), value[end+1:], nil
	}
	escaped := json.NewDecoder(bytes.NewReader(value))
	if escaped.Decode(&path) != nil {
		return nil, "", nil, errBadPath
	}
	return before, path, value[escaped.InputOffset():], nil
}

// pathValue gives the rest of a line from the value of restPath on, or nothing.
func pathValue(line []byte) []byte {
	// The search is for the name's end, because capital letters are rare in a line and quotation marks are everywhere.
	const name, ending = `"restPath"`, `Path"`
	for passed := 0; ; {
		found := bytes.Index(line[passed:], []byte(ending))
		if found < 0 {
			return nil
		}
		passed += found + len(ending)
		value, isName := bytes.CutPrefix(bytes.TrimSpace(line[passed:]), []byte(":"))
		if isName && bytes.HasSuffix(line[:passed], []byte(name)) {
			return bytes.TrimSpace(value)
		}
	}
}
