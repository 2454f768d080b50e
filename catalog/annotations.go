package catalog

import "time"

// Annotations are what people say about a member, a subsystem or a service.
type Annotations struct {
	Title     string   `json:"title,omitempty"`
	Notes     string   `json:"notes,omitempty"`
	Contact   string   `json:"contact,omitempty"`
	Tags      []string `json:"tags,omitempty"`
	Lifecycle string   `json:"lifecycle,omitempty"`
	// Sunset is the day on which the record is to end, written as 2031-04-05.
	Sunset string `json:"sunset,omitempty"`
	// Successor is the service that takes its place.
	Successor ID `json:"successor,omitempty"`
	// Changed is the time of the last edit. An edit leaves the record's own Changed alone, since that tells of changes
	// in X-Road.
	Changed time.Time `json:"changed,omitzero"`
}
