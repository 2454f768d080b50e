package access

import (
	"crypto/sha256"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/model/queries"
)

// The cursor of a caller with limited rights moves past entries that the caller was not shown. If the
// rights later grow, the caller would never get those entries. So the cursor ends in a dot and a mark, a
// short hash, for each scope and root that the caller had. A mark gives no rights, so it need not be signed.
const markLength = 8

// ErrWidened refuses a cursor that has passed what its caller may now see.
var ErrWidened = errkind.New(errkind.ErrGone,
	"you may now see more than when this cursor was given, and it has passed that by: read again from the start")

var markedForm = regexp.MustCompile(`^([0-9]+-[0-9a-f]{16}[-0-9]*)\.((?:[\w-]{8})+)$`)

func mark(scope Scope, root catalog.ID) string {
	sum := sha256.Sum256([]byte(string(scope) + " " + string(root)))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:markLength]
}

// Cursor writes a place in the log for this caller. It is plain for one who may read everything.
func (g Grant) Cursor(c queries.Cursor) string {
	if !slices.ContainsFunc(Public, func(scope Scope) bool { return !g.Whole(scope) }) {
		return c.String()
	}
	var marks []string
	for _, scope := range Public {
		for _, root := range g.Roots[scope] {
			marks = append(marks, mark(scope, root))
		}
	}
	slices.Sort(marks)
	return c.String() + "." + strings.Join(marks, "")
}

// Resume takes the marks off a cursor, or gives ErrWidened if the grant now covers more. Text without marks is given back unchanged.
func (g Grant) Resume(since string) (string, error) {
	match := markedForm.FindStringSubmatch(since)
	if match == nil {
		return since, nil
	}
	marks := map[string]bool{}
	for rest := match[2]; rest != ""; rest = rest[markLength:] {
		marks[rest[:markLength]] = true
	}
	for _, scope := range Public {
		roots := g.Roots[scope]
		if g.Admin {
			roots = []catalog.ID{Everything}
		}
		for _, root := range roots {
			if !marks[mark(scope, root)] && !marks[mark(scope, root.Parent())] && !marks[mark(scope, Everything)] {
				return "", ErrWidened
			}
		}
	}
	return match[1], nil
}
