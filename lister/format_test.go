package lister_test

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/pin"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

// A releasedReply is what the release that wrote a database answered from it.
type releasedReply struct {
	Path, Token string
	// Reply is a JSON string if the body was no JSON.
	Reply json.RawMessage
}

func releasedReplies(t *testing.T, db string) (replies []releasedReply) {
	file := "testdata/format1/sqlite.replies.json"
	if testdb.IsPostgres(db) {
		file = "testdata/format1/postgres.replies.json"
	}
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &replies)
	}
	if err != nil || len(replies) == 0 {
		t.Fatalf("%s: %d replies, %v", file, len(replies), err)
	}
	return replies
}

func TestADatabaseOfFormat1OpensAndReadsTheSame(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db string) {
		testdb.FillFormat1(t, db)
		s := apptest.New(t, db, simulator.New(simulator.Build()))
		for _, released := range releasedReplies(t, db) {
			response := s.As(released.Token, released.Path)
			got := []byte(response.Body)
			if !json.Valid(got) {
				got, _ = json.Marshal(response.Body)
			}
			lost := pin.Missing(pin.JSON(string(released.Reply)), pin.JSON(string(got)))
			if response.Status != http.StatusOK || len(lost) > 0 {
				t.Errorf("this breaks the promise that a database written by a release opens whole in every later one.\n"+
					"%s answers %d, and has lost:\n\t%s", released.Path, response.Status, strings.Join(lost, "\n\t"))
			}
		}
	})
}
