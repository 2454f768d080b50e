// Package redaction recognises content that an administrator has erased, by hashes alone,
// and blanks it in records. It does no I/O.
package redaction

import (
	"cmp"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
)

// The fields that can be redacted.
const (
	Name        = "name"
	Description = "description"
)

// Field is among the fields of every entry that tells of a redaction.
const Field = "redacted"

// ErrRefused marks a request that cannot be carried out as it stands.
var ErrRefused = errkind.New(errkind.ErrInvalid, "nothing was redacted")

// A Request names one description, or one record's name.
type Request struct {
	Description catalog.Digest `json:"description,omitempty" pattern:"^[0-9a-fA-F]{64}$" doc:"The SHA-256 of the description to erase"`
	ID          catalog.ID     `json:"id,omitempty" doc:"The member, subsystem or organisation whose name to erase"`
	Text        string         `json:"text,omitempty" maxLength:"2000" doc:"With id: an earlier name, or some whole words of a name. By default, the present name"`
	Reason      string         `json:"reason,omitempty" maxLength:"1000" doc:"Is kept, so leave the secret out of it"`
}

// An Act is the record of a redaction. It holds nothing of what was erased.
type Act struct {
	Number      int64          `json:"number"`
	Time        time.Time      `json:"time"`
	Author      string         `json:"author"`
	Field       string         `json:"field" enum:"name,description"`
	Description catalog.Digest `json:"description,omitempty"`
	ID          catalog.ID     `json:"id,omitempty"`
	Reason      string         `json:"reason,omitempty"`
	Records     []catalog.ID   `json:"records" doc:"Those that have had it. Each got one changed entry"`
	Entries     int            `json:"entries" doc:"How many entries of the log were blanked"`
	Documents   int            `json:"documents" doc:"How many stored descriptions were erased"`
	Warning     string         `json:"warning,omitempty" doc:"What is left for the administrator to do; only in the reply to the request"`
}

// Audit is the redaction's entry in the audit log.
func (a Act) Audit() access.Act {
	return access.Act{
		Action: "redact", Object: cmp.Or(string(a.ID), string(a.Description)),
		Changes: []access.ValueChange{{Field: a.Field, From: "stored", To: "erased"}},
	}
}
