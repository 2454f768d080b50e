// Package catalog models an X-Road ecosystem: identifiers, records, changes, and the
// pure rules that compare what is stored with what was seen.
//
// It does no I/O and knows nothing of SQL, HTTP or actors.
package catalog

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind says what a record describes.
type Kind string

// The kinds of record.
const (
	KindMember       Kind = "member"
	KindSubsystem    Kind = "subsystem"
	KindService      Kind = "service"
	KindServer       Kind = "server"
	KindOrganization Kind = "organization"
)

// An ID is an identifier in its one written form: parts joined by "/", with ":" before a
// version or a code. Inside a part, "/", ":" and "%" are percent-encoded. The form alone
// tells the kind, so no two records share an ID.
type ID string

// maxPart is X-Road's own limit on an identifier's part, in characters.
const maxPart = 255

// maxID keeps an identifier within what a PostgreSQL index entry can hold.
const maxID = 2000

var (
	escaper   = strings.NewReplacer("%", "%25", "/", "%2F", ":", "%3A")
	unescaper = strings.NewReplacer("%25", "%", "%2F", "/", "%3A", ":")
)

// MemberID names an organisation in an X-Road instance.
type MemberID struct{ Instance, Class, Code string }

// SubsystemID names one of a member's systems. With an empty Code it names the member itself.
type SubsystemID struct {
	Member MemberID
	Code   string
}

// ServiceID names a service. An empty Version is no version.
type ServiceID struct {
	Subsystem     SubsystemID
	Code, Version string
}

// ServerID names a Security Server.
type ServerID struct {
	Owner MemberID
	Code  string
}

// OrganizationID names an entry in a registry.
type OrganizationID struct{ Registry, Key string }

// ID gives the written form.
func (m MemberID) ID() ID {
	return ID(escaper.Replace(m.Instance)).with("/", m.Class).with("/", m.Code)
}

// ID gives the written form.
func (s SubsystemID) ID() ID {
	if s.Code == "" {
		return s.Member.ID()
	}
	return s.Member.ID().with("/", s.Code)
}

// ID gives the written form.
func (s ServiceID) ID() ID {
	id := s.Subsystem.Member.ID().with("/", s.Subsystem.Code).with("/", s.Code)
	if s.Version == "" {
		return id
	}
	return id.with(":", s.Version)
}

// ID gives the written form.
func (s ServerID) ID() ID { return s.Owner.ID().with(":", s.Code) }

// ID gives the written form.
func (o OrganizationID) ID() ID { return ID(escaper.Replace(o.Registry)).with(":", o.Key) }

func (id ID) with(separator, part string) ID {
	return id + ID(separator+escaper.Replace(part))
}

// ParseID checks text as an identifier, or as the beginning of one (an instance, or an
// instance and a class), which has no Kind.
func ParseID(text string) (ID, error) {
	id := ID(text)
	path, suffix, hasSuffix := strings.Cut(text, ":")
	parts := strings.Split(path, "/")
	if len(text) > maxID {
		return "", fmt.Errorf("identifier of %d bytes: the limit is %d", len(text), maxID)
	}
	if len(parts) > 5 || hasSuffix && id.Kind() == "" {
		return "", fmt.Errorf("identifier %q: want INSTANCE/CLASS/MEMBER[/SUBSYSTEM[/SERVICE[:VERSION]]]", text)
	}
	switch {
	case hasSuffix && suffix == "" && len(parts) == 5:
		id = ID(path) // an empty version is no version
	case hasSuffix:
		parts = append(parts, suffix)
	}
	for _, part := range parts {
		if problem := partProblem(part); problem != "" {
			return "", fmt.Errorf("identifier %q: %s", text, problem)
		}
	}
	return id, nil
}

func partProblem(written string) string {
	part := unescaper.Replace(written)
	switch {
	case strings.TrimSpace(part) == "":
		return "a part is empty"
	case !utf8.ValidString(part) || strings.ContainsFunc(part, unicode.IsControl):
		return "a part holds a control character or is not UTF-8"
	case utf8.RuneCountInString(part) > maxPart:
		return fmt.Sprintf("a part is longer than %d characters", maxPart)
	case escaper.Replace(part) != written:
		return `inside a part, write "/" as %2F, ":" as %3A and "%" as %25, and encode nothing else`
	}
	return ""
}

// Kind returns the kind of record that id names. It is empty for a prefix, such as an instance or a class.
func (id ID) Kind() Kind {
	slashes, suffixed := strings.Count(string(id), "/"), strings.Contains(string(id), ":")
	switch {
	case slashes == 0 && suffixed:
		return KindOrganization
	case slashes == 2 && suffixed:
		return KindServer
	case slashes == 2:
		return KindMember
	case slashes == 3 && !suffixed:
		return KindSubsystem
	case slashes == 4:
		return KindService
	}
	return ""
}

// Parent is a service's subsystem or a subsystem's member. Other kinds have none.
func (id ID) Parent() ID {
	if kind := id.Kind(); kind != KindService && kind != KindSubsystem {
		return ""
	}
	return id[:strings.LastIndexByte(string(id), '/')]
}

// Under reports whether id is root or lies below it. Servers lie below their owner.
func (id ID) Under(root ID) bool {
	rest, ok := strings.CutPrefix(string(id), string(root))
	return ok && (rest == "" || rest[0] == '/' || rest[0] == ':')
}

// parts decodes the five parts of the path and the text after the colon. Missing parts are empty.
func (id ID) parts() (parts [5]string, suffix string) {
	path, suffix, _ := strings.Cut(string(id), ":")
	for i := range parts {
		var part string
		part, path, _ = strings.Cut(path, "/")
		parts[i] = unescaper.Replace(part)
	}
	return parts, unescaper.Replace(suffix)
}

// Member is the member that id names or lies under.
func (id ID) Member() MemberID { return id.Service().Subsystem.Member }

// Subsystem is the subsystem that id names or lies under.
func (id ID) Subsystem() SubsystemID { return id.Service().Subsystem }

// Service takes id apart. Parts that it lacks are empty.
func (id ID) Service() ServiceID {
	p, version := id.parts()
	return ServiceID{SubsystemID{MemberID{p[0], p[1], p[2]}, p[3]}, p[4], version}
}

// Server takes a server's id apart.
func (id ID) Server() ServerID {
	p, code := id.parts()
	return ServerID{MemberID{p[0], p[1], p[2]}, code}
}

// Organization takes an organisation's id apart.
func (id ID) Organization() OrganizationID {
	p, key := id.parts()
	return OrganizationID{p[0], key}
}
