package catalog

import (
	"fmt"
	"slices"
	"strings"
)

// A Level says what a change means for a client that was written before it.
type Level string

// The levels, from the mildest to the gravest.
const (
	LevelNone     Level = "none"     // a shared document changed, but nothing did for this service
	LevelInfo     Level = "info"     // the client keeps working
	LevelWarning  Level = "warning"  // the client may fail, or the change could not be judged
	LevelBreaking Level = "breaking" // the client can now fail
)

var levels = []Level{LevelNone, LevelInfo, LevelWarning, LevelBreaking}

// AtLeast reports whether l is as grave as least, or graver. Every level is at least the empty one.
func (l Level) AtLeast(least Level) bool {
	return slices.Index(levels, l) >= slices.Index(levels, least)
}

// ParseLevel reads a level's name in any letter case. Empty text gives the empty level.
func ParseLevel(text string) (Level, error) {
	level := Level(strings.ToLower(strings.TrimSpace(text)))
	if level != "" && !slices.Contains(levels, level) {
		return "", fmt.Errorf("%q is no level: want breaking, warning, info or none", text)
	}
	return level, nil
}

// levelOf returns the level of a record's creation, change or return. old is the record before it, and seen holds the
// verdicts on descriptions.
func levelOf(change Change, old *Record, seen Seen) Level {
	if old == nil {
		return LevelInfo
	}
	if breaks(old.Service, change.Data.Service) || slices.Contains(seen.Breaking, change.ID) {
		return LevelBreaking
	}
	level, judged := seen.Levels[change.ID]
	if !judged && old.Description != "" && old.Contract() != change.Data.Contract() {
		return LevelWarning // a change that was not compared must not pass for harmless
	}
	onlyDocuments := !slices.ContainsFunc(change.Fields, func(name string) bool { return name != "description" && name != "imports" })
	if level == LevelNone && change.Op == Changed && onlyDocuments {
		return LevelNone
	}
	if level.AtLeast(LevelWarning) {
		return level
	}
	return LevelInfo
}
