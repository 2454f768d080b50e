package portal

import (
	"encoding/json"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/xrcat/xrcat/catalog"
)

// outline writes what a record says as lines of text. It leaves out the identifier, and the stamps that every change moves.
func outline(r catalog.Record) string {
	r.Annotations.Changed = time.Time{}
	var fields map[string]any
	text, _ := json.Marshal(r) // it was read from JSON
	_ = json.Unmarshal(text, &fields)
	omitted := []string{"kind", "id", "created", "changed", "fetched", "removed", "description_created", "description_changed"}
	for _, name := range omitted {
		delete(fields, name)
	}
	if len(fields) == 0 {
		return ""
	}
	text, _ = yaml.Marshal(fields)
	return string(text)
}
