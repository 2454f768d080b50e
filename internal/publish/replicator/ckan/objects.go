package ckan

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/xrcat/xrcat/catalog"
)

// The extras and resource keys that xrcat keeps. Those that begin with xroad_ are named as
// in Finland's API Catalogue.
const (
	keyID           = "xrcat_id"
	keyManaged      = "xrcat_managed"
	keyDefaultTitle = "xrcat_default_title"
	keyOtherTags    = "xrcat_other_tags"
	keyFile         = "xrcat_file"
	keyRedacted     = "xrcat_redacted"
	keyNotices      = "xrcat_notices"
	keyInstance     = "xroad_instance"
	keyClass        = "xroad_memberclass"
	keyMember       = "xroad_membercode"
	keySubsystem    = "xroad_subsystemcode"
	keyName         = "xroad_name"
	keyService      = "xroad_servicecode"
	keyVersion      = "xroad_serviceversion"
	keyType         = "xroad_service_type"
	keyDescription  = "xroad_description"
	keyLifecycle    = "xroad_lifecycle"
	keyRemoved      = "xroad_removed"
	keyEndpoints    = "rest_endpoints"
)

// An object is an organisation, a dataset or a resource. A site's schema can add any key.
type object struct {
	// plain holds the top-level values that are text.
	plain     map[string]string
	Extras    []extra  `json:"extras"`
	Tags      []tag    `json:"tags"`
	Resources []object `json:"resources"`
}

type extra struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

type tag struct {
	Name       string `json:"name"`
	Vocabulary string `json:"vocabulary_id,omitempty"`
}

func (o *object) UnmarshalJSON(text []byte) error {
	var all map[string]json.RawMessage
	if err := json.Unmarshal(text, &all); err != nil {
		return err
	}
	o.plain = map[string]string{}
	for key, raw := range all {
		var value string
		if raw[0] == '"' && json.Unmarshal(raw, &value) == nil {
			o.plain[key] = value
		}
	}
	type lists object
	return json.Unmarshal(text, (*lists)(o))
}

// get returns the value of a key, from the extras or else from the top level.
func (o *object) get(key string) string {
	if i := slices.IndexFunc(o.Extras, func(e extra) bool { return e.Key == key }); i >= 0 {
		return o.Extras[i].Value
	}
	return o.plain[key]
}

func (o *object) deleted() bool { return o.get("state") == "deleted" }

// marked returns the record that xrcat manages this object for, or "" if it does not manage it.
func (o *object) marked(kind catalog.Kind) catalog.ID { return checked(o.get(keyID), kind) }

// claimed returns the record that an organisation's or a dataset's X-Road codes name, whoever made the object.
func (o *object) claimed(kind catalog.Kind) catalog.ID {
	member := catalog.MemberID{Instance: o.get(keyInstance), Class: o.get(keyClass), Code: o.get(keyMember)}
	return checked(string(catalog.SubsystemID{Member: member, Code: o.get(keySubsystem)}.ID()), kind)
}

func checked(text string, kind catalog.Kind) catalog.ID {
	if id, err := catalog.ParseID(text); err == nil && id.Kind() == kind {
		return id
	}
	return ""
}

// resource finds a service among a dataset's resources: the one that xrcat keeps, or else one to adopt.
func (o *object) resource(id catalog.ID, adopt bool) *object {
	kept := o.findResource(func(r object) bool { return r.get(keyID) == string(id) })
	if kept != nil || !adopt {
		return kept
	}
	return o.findResource(func(r object) bool { return r.get(keyID) == "" && r.hasCodesOf(id) && !r.madeByUs(o, id) })
}

// stripped finds a service's resource that has lost its mark. resource_update erases every field that a script does not send back.
func (o *object) stripped(id catalog.ID) *object {
	return o.findResource(func(r object) bool { return r.get(keyID) == "" && (r.hasCodesOf(id) || r.madeByUs(o, id)) })
}

func (o *object) findResource(matches func(object) bool) *object {
	i := slices.IndexFunc(o.Resources, matches)
	if i < 0 {
		return nil
	}
	return &o.Resources[i]
}

func (o *object) hasCodesOf(id catalog.ID) bool {
	service := id.Service()
	return o.get(keyService) == service.Code && o.get(keyVersion) == service.Version
}

// madeByUs recognises a resource by its id. Where CKAN chose the id, the name and our file must do.
func (o *object) madeByUs(dataset *object, id catalog.ID) bool {
	return o.get("id") == resourceID(dataset, id) || o.get("name") == label(id) && uploadedByUs.MatchString(o.get("url"))
}

// resourceID is the id that xrcat gives to a service's resource. It is the one field that no update can erase.
func resourceID(dataset *object, service catalog.ID) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte(dataset.get("id")+"/"+string(service))).String()
}

// uploadedByUs matches the address of a description that xrcat uploaded.
var uploadedByUs = regexp.MustCompile(`(^|/)service-[0-9a-f]{12}\.(wsdl|json|yaml)$`)

// withExtras adds the whole list of extras to p, since CKAN replaces the stored list with the one that is sent. A key
// that the site's schema has at the top level is set there instead.
func (o *object) withExtras(p params, set []extra) params {
	extras := append([]extra{}, o.Extras...)
	for _, e := range set {
		if _, top := o.plain[e.Key]; top {
			p[e.Key] = e.Value
			continue
		}
		extras = slices.DeleteFunc(extras, func(old extra) bool { return old.Key == e.Key })
		if e.Value != "" {
			extras = append(extras, e)
		}
	}
	slices.SortFunc(extras, func(a, b extra) int { return cmp.Compare(a.Key, b.Key) })
	p["extras"] = extras
	return p
}

// names returns the names that an organisation or a dataset may get, in order of preference. They depend on the
// identifier alone, so that a deleted object can be found again.
func names(id catalog.ID) []string {
	words := strings.FieldsFunc(strings.ToLower(string(id)), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_'
	})
	slug := strings.Join(words, "-")
	unique := slug[:min(len(slug), 90)] + "-" + string(catalog.DigestOf([]byte(id))[:8])
	if len(words) < 3 || len(slug) > 100 {
		return []string{unique}
	}
	return []string{slug, unique}
}
