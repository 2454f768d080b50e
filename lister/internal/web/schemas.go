package web

import (
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// releasedPrefixes lists the packages whose schemas are not prefixed with the package's own name.
// Generated clients use the names of schemas, so those names stay when a package moves or is renamed.
var releasedPrefixes = map[string]string{
	".": "", "catalog": "", "web": "", "api": "", "v2": "",
	"faults": "", "runstate": "", "queries": "", "documents": "",
	"concerns":     "Registry",
	"cutoverplan":  "Routing",
	"livecheck":    "Overview",
	"manage":       "Control",
	"verdict":      "Contract",
	"webhookstate": "Hook",
}

// schemaName names a type in the OpenAPI document. The prefix keeps apart types of different packages that share a name.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	pkg := path.Base(t.PkgPath())
	prefix, listed := releasedPrefixes[pkg]
	if !listed {
		prefix = strings.ToUpper(pkg[:1]) + pkg[1:]
	}
	return prefix + huma.DefaultSchemaNamer(t, hint)
}
