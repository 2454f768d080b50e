package runstate

import (
	"fmt"
	"slices"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

// Protocol rises whenever members of two releases cannot work together: with each new format of the
// database, and with each change to a job or a reply that an older member would misread. The first release sends none.
const Protocol = 2

// A Member is a process in a cluster, as it describes itself.
type Member struct {
	// ID is new each time that it joins.
	ID      string    `json:"id"`
	Address string    `json:"address"`
	Leader  bool      `json:"leader"`
	Version string    `json:"version"`
	Joined  time.Time `json:"joined"`
	// Server is the Security Server that it calls.
	Server string       `json:"server"`
	Sizes  map[Pool]int `json:"pools"`
	Limits
	// Timeout is its deadline for a call.
	Timeout time.Duration `json:"timeout_ns"`
	// Jobs counts those that it has done for a leader.
	Jobs int64 `json:"jobs"`

	Protocol  int          `json:"protocol,omitempty"`
	Instances []catalog.ID `json:"instances,omitempty" doc:"The instances that it collects"`
	Problem   string       `json:"problem,omitempty" doc:"Why it cannot work together with the others, and what to do"`
}

// Conflict says why m cannot work together with a member like other, or gives "".
func (m Member) Conflict(other Member) string {
	switch {
	case m.Protocol < other.Protocol:
		return fmt.Sprintf("it runs an older release of xrcat (%s), which does not know this format of the database: stop it, and upgrade it",
			m.Version)
	case m.Protocol > other.Protocol:
		return fmt.Sprintf("it runs a newer release of xrcat (%s): stop the other members, and upgrade them", m.Version)
	case !slices.Equal(m.Instances, other.Instances):
		return fmt.Sprintf("it collects %v, and not %v: give all members the same --instance and --environment", m.Instances, other.Instances)
	}
	return ""
}

// MarkConflicts sets the Problem of each member that cannot work with this release, or with the leader.
func MarkConflicts(members []Member) {
	leader := slices.IndexFunc(members, func(m Member) bool { return m.Leader && m.Protocol == Protocol })
	for i, m := range members {
		standard := Member{Protocol: Protocol, Instances: m.Instances}
		if leader >= 0 {
			standard = members[leader]
		}
		members[i].Problem = m.Conflict(standard)
	}
}
