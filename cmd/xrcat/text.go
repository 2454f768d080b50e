package main

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/xrcat/xrcat/catalog"
)

// underID reads --under, which may be empty.
func underID(text string) (catalog.ID, error) {
	if text == "" {
		return "", nil
	}
	id, err := catalog.ParseID(text)
	if err != nil {
		return "", wrongCall(fmt.Errorf("--under: %w", err))
	}
	return id, nil
}

// printable replaces the control characters in a member's text, so that it cannot send commands to the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsGraphic(r):
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
