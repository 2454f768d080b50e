package persistence

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"testing"
)

// releasedFormats holds the SHA-256 of each released format's files, joined in the order of their names.
var releasedFormats = map[int]string{
	1: "fe15dcaf9cb5f54044fc56a02530d531113174b53360a28e1961065b25a73d9c",
	2: "5544d8ea79528d74f7d3aa37176fb496f31618a717af27de725818692a83a460",
}

func TestAReleasedMigrationIsNeverEdited(t *testing.T) {
	for version, want := range releasedFormats {
		files, err := fs.Glob(schema, fmt.Sprintf("schema/%d/*.sql", version))
		if err != nil {
			t.Fatal(err)
		}
		hash := sha256.New()
		for _, file := range files {
			text, err := schema.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			hash.Write(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))) // git may have checked it out so
		}
		if got := fmt.Sprintf("%x", hash.Sum(nil)); got != want {
			t.Errorf("this breaks the promise that a database written by a release opens in every later one: "+
				"schema/%d is released and has changed (its hash is %s). Undo that, and put the change in a new format", version, got)
		}
	}
}
