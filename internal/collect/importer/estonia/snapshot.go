package estonia

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/snapshots"
)

// An element is an item of a snapshot's array. In the flat format of 2017 it is one method with its subsystem's identifier.
type element struct {
	snapshots.Subsystem
	FlatCode    string           `json:"serviceCode"`
	FlatVersion string           `json:"serviceVersion"`
	FlatStatus  snapshots.Status `json:"status"`
	FlatWSDL    string           `json:"wsdl"`
}

// flatStatus marks a subsystem that was put together from the flat format, where only those with methods appear.
const flatStatus snapshots.Status = "FLAT"

// A snapshotReader reads the snapshots of one folder in turn. Most of each equals the one before,
// so it decodes only the elements whose text is new, and gives the very same value for the others.
type snapshotReader struct {
	known map[string]*knownElement
	// count numbers the snapshots.
	count int
}

type knownElement struct {
	element
	// usable is false if the element is no subsystem. problems say what was left out.
	usable   bool
	problems []string
	lastIn   int
}

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func withoutBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

// read gives a snapshot's subsystems in any of its formats, each once, and what it had to leave out.
func (r *snapshotReader) read(text []byte) (subsystems []*snapshots.Subsystem, odd []string, err error) {
	elements, err := r.elements(withoutBOM(text))
	if err != nil {
		return nil, nil, err
	}
	byID := make(map[catalog.SubsystemID]*snapshots.Subsystem, len(elements))
	for _, e := range elements {
		odd = append(odd, e.problems...)
		if !e.usable {
			continue
		}
		subsystem, repeated := byID[e.ID()]
		if !repeated {
			subsystem = &e.Subsystem
			if e.SOAPStatus == flatStatus { // it gathers the methods of other elements, so it must be a copy
				subsystem = &snapshots.Subsystem{Instance: e.Instance, Class: e.Class, Member: e.Member, Code: e.Code, SOAPStatus: flatStatus}
			}
			byID[e.ID()] = subsystem
			subsystems = append(subsystems, subsystem)
		}
		if subsystem.SOAPStatus == flatStatus {
			subsystem.Methods = append(subsystem.Methods, e.Methods...)
		}
	}
	if len(subsystems) == 0 && len(odd) > 0 {
		return nil, nil, fmt.Errorf("it is no snapshot: %s", odd[0])
	}
	return subsystems, odd, nil
}

func (r *snapshotReader) elements(text []byte) ([]*knownElement, error) {
	if r.known == nil {
		r.known = map[string]*knownElement{}
	}
	r.count++
	defer maps.DeleteFunc(r.known, func(_ string, e *knownElement) bool { return e.lastIn != r.count })
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), lenient)
	start, err := decoder.ReadToken()
	if err != nil || start.Kind() != '[' {
		return nil, errors.New("it is no JSON array")
	}
	var elements []*knownElement
	for decoder.PeekKind() != ']' {
		raw, err := decoder.ReadValue()
		if err != nil {
			return nil, fmt.Errorf("it is cut off or damaged after byte %d", decoder.InputOffset())
		}
		e := r.known[string(raw)]
		if e == nil {
			e = decodeElement(raw)
			r.known[string(raw)] = e
		}
		e.lastIn = r.count
		elements = append(elements, e)
	}
	_, _ = decoder.ReadToken() // the bracket that was peeked at
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("it goes on after its array")
	}
	return elements, nil
}

// decodeElement leaves out the services whose identifiers are not valid, as a harvest does.
func decodeElement(raw []byte) *knownElement {
	e := &knownElement{}
	if err := json.Unmarshal(raw, &e.element, lenient); err != nil {
		e.problems = []string{fmt.Sprintf("an element is not of the collector's form: %.80q", strings.Join(strings.Fields(string(raw)), " "))}
		return e
	}
	invalid := func(id catalog.ID, kind catalog.Kind) bool {
		_, err := catalog.ParseID(string(id))
		if err == nil && id.Kind() == kind && !strings.ContainsRune(string(id), utf8.RuneError) {
			return false
		}
		e.problems = append(e.problems, fmt.Sprintf("%.300q is no identifier of a %s", id, kind))
		return true
	}
	id := e.ID()
	e.usable = !invalid(id.ID(), catalog.KindSubsystem)
	if !e.usable {
		return e
	}
	switch {
	case e.SOAPStatus == "" && e.FlatCode != "":
		e.SOAPStatus = flatStatus
		e.Methods = []snapshots.Method{{Code: e.FlatCode, Version: e.FlatVersion, Status: e.FlatStatus, WSDL: e.FlatWSDL}}
	case e.SOAPStatus != snapshots.OK || e.Methods == nil:
		e.SOAPStatus = snapshots.Error
	}
	if e.RESTStatus == snapshots.OK && e.Services == nil {
		e.RESTStatus = snapshots.Error
	}
	e.Methods = slices.DeleteFunc(e.Methods, func(m snapshots.Method) bool { return invalid(methodID(id, m), catalog.KindService) })
	e.Services = slices.DeleteFunc(e.Services, func(s snapshots.Service) bool { return invalid(serviceID(id, s), catalog.KindService) })
	return e
}

func methodID(subsystem catalog.SubsystemID, method snapshots.Method) catalog.ID {
	id := catalog.ServiceID{Subsystem: subsystem, Code: method.Code, Version: method.Version}
	if strings.TrimSpace(id.Version) == "" {
		id.Version = ""
	}
	return id.ID()
}

func serviceID(subsystem catalog.SubsystemID, service snapshots.Service) catalog.ID {
	return catalog.ServiceID{Subsystem: subsystem, Code: service.Code}.ID()
}
