package ckan

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

type action func(*Site, call) (any, *fault)

var reads = map[string]action{
	"organization_list": (*Site).listOrganizations,
	"organization_show": func(s *Site, c call) (any, *fault) {
		if o := find(s.groups, c.Text("id")); o["is_organization"] == true {
			return show(o, c)
		}
		return nil, notFound
	},
	"package_show":   func(s *Site, c call) (any, *fault) { return show(find(s.datasets, c.Text("id")), c) },
	"package_search": (*Site).search,
}

var writes = map[string]action{
	"group_create":        func(s *Site, c call) (any, *fault) { return s.saveGroup(nil, c.Object, false) },
	"organization_create": func(s *Site, c call) (any, *fault) { return s.saveGroup(nil, c.Object, true) },
	"organization_patch": onGroup(func(s *Site, old Object, c call) (any, *fault) {
		return s.saveGroup(old, merged(old, c.Object), true)
	}),
	"organization_delete": onGroup(func(s *Site, old Object, _ call) (any, *fault) {
		if slices.ContainsFunc(s.datasets, func(d Object) bool { return d.active() && d["owner_org"] == old["id"] }) {
			return nil, invalid("message")
		}
		old["state"] = "deleted"
		return nil, nil
	}),
	"package_create": func(s *Site, c call) (any, *fault) { return s.saveDataset(nil, c.Object) },
	"package_update": onDataset(func(s *Site, old Object, c call) (any, *fault) { return s.saveDataset(old, c.Object) }),
	"package_patch": onDataset(func(s *Site, old Object, c call) (any, *fault) {
		return s.saveDataset(old, merged(old, c.Object))
	}),
	"package_delete": onDataset(func(_ *Site, old Object, _ call) (any, *fault) {
		old["state"] = "deleted"
		return nil, nil
	}),
	"dataset_purge": onDataset(func(s *Site, old Object, _ call) (any, *fault) {
		s.datasets = slices.DeleteFunc(s.datasets, func(d Object) bool { return d["id"] == old["id"] })
		return nil, nil
	}),
	"resource_create": func(s *Site, c call) (any, *fault) {
		dataset := find(s.datasets, c.Text("package_id"))
		if dataset == nil {
			return nil, notFound
		}
		resource := Object{"id": cmp.Or(c.Text("id"), s.newID())}
		result, failure := s.saveResource(dataset, resource, c)
		if failure == nil {
			list, _ := dataset["resources"].([]any)
			dataset["resources"] = append(list, map[string]any(resource))
		}
		return result, failure
	},
	"resource_patch": onResource((*Site).saveResource),
	"resource_update": onResource(func(s *Site, dataset, resource Object, c call) (any, *fault) {
		maps.DeleteFunc(resource, func(key string, _ any) bool { return key != "id" })
		return s.saveResource(dataset, resource, c)
	}),
	"resource_delete": onResource(func(s *Site, dataset, resource Object, _ call) (any, *fault) {
		dataset["metadata_modified"] = s.stamp()
		dataset["resources"] = slices.DeleteFunc(dataset["resources"].([]any), func(r any) bool {
			return r.(map[string]any)["id"] == resource["id"]
		})
		return nil, nil
	}),
}

func find(objects []Object, idOrName string) Object {
	if i := slices.IndexFunc(objects, func(o Object) bool { return o["id"] == idOrName || o["name"] == idOrName }); i >= 0 {
		return objects[i]
	}
	return nil
}

func show(o Object, c call) (any, *fault) {
	if o == nil {
		return nil, notFound
	}
	if !c.admin && (!o.active() || o["private"] == true) {
		return nil, forbidden
	}
	return o, nil
}

func on(among func(*Site) []Object, do func(*Site, Object, call) (any, *fault)) action {
	return func(s *Site, c call) (any, *fault) {
		if old := find(among(s), c.Text("id")); old != nil {
			return do(s, old, c)
		}
		return nil, notFound
	}
}

func onGroup(do func(*Site, Object, call) (any, *fault)) action {
	return on(func(s *Site) []Object { return s.groups }, do)
}

func onDataset(do func(*Site, Object, call) (any, *fault)) action {
	return on(func(s *Site) []Object { return s.datasets }, do)
}

func onResource(do func(s *Site, dataset, resource Object, c call) (any, *fault)) action {
	return func(s *Site, c call) (any, *fault) {
		for _, dataset := range s.datasets {
			for _, resource := range dataset.List("resources") {
				if resource["id"] == c.Object["id"] {
					return do(s, dataset, resource, c)
				}
			}
		}
		return nil, notFound
	}
}

var (
	namePattern = regexp.MustCompile(`^[a-z0-9_-]{2,100}$`)
	tagPattern  = regexp.MustCompile(`^[\pL\pN_ .-]{2,100}$`)
	datasetKeys = []string{
		"name", "title", "notes", "url", "maintainer", "author", "license_id", "private", "state", "owner_org", "tags", "extras", "resources",
	}
)

func fitName(name string) bool {
	return namePattern.MatchString(name) && !slices.Contains([]string{"new", "edit", "search"}, name)
}

// keep stores the given keys of next, in old or in a new object. Like CKAN, it drops other keys without an error.
func (s *Site) keep(list *[]Object, old, next Object, keys ...string) Object {
	if old == nil {
		old = Object{"id": s.newID(), "metadata_created": s.stamp()}
		*list = append(*list, old)
	}
	for _, key := range keys {
		old[key] = next[key]
	}
	old["state"], old["title"] = cmp.Or(old.Text("state"), "active"), cmp.Or(old.Text("title"), old.Text("name"))
	return old
}

func (s *Site) saveGroup(old, next Object, organization bool) (any, *fault) {
	other := find(s.groups, next.Text("name")) // a deleted group keeps its name
	if !fitName(next.Text("name")) || other != nil && other["id"] != old["id"] {
		return nil, invalid("name")
	}
	next["is_organization"] = organization
	return s.keep(&s.groups, old, next, "name", "title", "description", "image_url", "state", "extras", "is_organization"), nil
}

func (s *Site) saveDataset(old, next Object) (any, *fault) {
	other, owner := find(s.datasets, next.Text("name")), find(s.groups, next.Text("owner_org"))
	if other != nil && other["id"] == old["id"] {
		other = nil
	}
	switch {
	case !fitName(next.Text("name")) || other.active():
		return nil, invalid("name")
	case !owner.active():
		return nil, invalid("owner_org")
	case slices.ContainsFunc(next.List("tags"), func(t Object) bool { return !tagPattern.MatchString(t.Text("name")) }):
		return nil, invalid("tags")
	case s.Validate != nil && s.Validate(next) != "":
		return nil, invalid(s.Validate(next))
	}
	taken := slices.Clone(datasetKeys)
	for _, extra := range next.List("extras") {
		if _, isText := extra["value"].(string); !isText || slices.Contains(taken, extra.Text("key")) {
			return nil, invalid("extras")
		}
		taken = append(taken, extra.Text("key"))
	}
	for _, resource := range next.List("resources") {
		resource["id"] = cmp.Or(resource.Text("id"), s.newID())
	}
	if other != nil { // a deleted dataset gives up its name
		other["name"] = other["id"]
	}
	saved := s.keep(&s.datasets, old, next, datasetKeys...)
	saved["owner_org"], saved["metadata_modified"] = owner["id"], s.stamp()
	return saved, nil
}

func (s *Site) saveResource(dataset, resource Object, c call) (any, *fault) {
	if len(c.file) > s.UploadMax {
		return nil, invalid("upload")
	}
	maps.Copy(resource, merged(resource, c.Object))
	id := resource.Text("id")
	if c.fileName != "" && !s.NoStorage {
		s.files[id], resource["url_type"] = c.file, "upload"
		resource["url"] = "http://ckan.example/dataset/" + dataset.Text("id") + "/resource/" + id + "/download/" + c.fileName
	} else if resource["clear_upload"] == true {
		delete(s.files, id)
		resource["url_type"] = ""
	}
	delete(resource, "clear_upload")
	dataset["metadata_modified"] = s.stamp()
	return resource, nil
}

func page(all []Object, start, size int) []Object {
	start = min(start, len(all))
	return append([]Object{}, all[start:min(start+size, len(all))]...)
}

// only replaces each object with a copy that has just the keys that keep accepts.
func only(objects []Object, keep func(key string) bool) []Object {
	for i, o := range objects {
		objects[i] = maps.Clone(o)
		maps.DeleteFunc(objects[i], func(key string, _ any) bool { return !keep(key) })
	}
	return objects
}

func (s *Site) listOrganizations(c call) (any, *fault) {
	all := slices.DeleteFunc(slices.Clone(s.groups), func(g Object) bool { return !g.active() || g["is_organization"] != true })
	slices.SortFunc(all, func(a, b Object) int { return cmp.Compare(a.Text("name"), b.Text("name")) })
	if c.Object["all_fields"] == true {
		found := page(all, c.number("offset", 0), min(c.number("limit", 25), 25))
		return only(found, func(key string) bool { return key != "extras" || c.Object["include_extras"] == true }), nil
	}
	names := []string{}
	for _, o := range page(all, c.number("offset", 0), min(c.number("limit", 1000), 1000)) {
		names = append(names, o.Text("name"))
	}
	return names, nil
}

var termPattern = regexp.MustCompile(`^\+?(\w+):"([^"]*)"$`)

// search understands a filter of one exact term.
func (s *Site) search(c call) (any, *fault) {
	term := termPattern.FindStringSubmatch(strings.TrimSpace(c.Text("fq")))
	if term == nil && c.Text("fq") != "" {
		return nil, &fault{http.StatusBadRequest, Object{"__type": "Search Query Error", "message": "Virheellinen haku"}}
	}
	all := slices.DeleteFunc(slices.Clone(s.datasets), func(d Object) bool {
		hidden := d["private"] == true && (!c.admin || c.Object["include_private"] != true)
		return !d.active() || hidden || term != nil && d.Text(term[1]) != term[2]
	})
	if c.Text("sort") == "id asc" {
		slices.SortFunc(all, func(a, b Object) int { return cmp.Compare(a["id"].(string), b["id"].(string)) })
	}
	found := page(all, c.number("start", 0), min(c.number("rows", 10), s.RowsMax))
	if list, ok := c.Object["fl"].([]any); ok {
		found = only(found, func(key string) bool { return slices.Contains(list, any(key)) })
	}
	return Object{"count": len(all), "results": found}, nil
}
