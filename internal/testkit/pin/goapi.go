package pin

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// GoAPI lists what packages export, a line for each name, field and method.
//
// It makes the comparison that apidiff makes, but for one rule of ours: a type from an internal package
// may move, as long as it keeps its fields. apidiff would report every such move as a break.
func GoAPI(t *testing.T, packages ...string) string {
	t.Helper()
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", exportData(t, packages))
	api := listing{lines: map[string]bool{}, visited: map[types.Type]bool{}}
	for _, path := range packages {
		pkg, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				api.object(pkg.Scope().Lookup(name))
			}
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(api.lines)), "\n") + "\n"
}

// exportData finds the compiler's description of each package.
func exportData(t *testing.T, packages []string) importer.Lookup {
	args := append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, packages...)
	output, err := exec.CommandContext(t.Context(), "go", args...).Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	files := map[string]string{}
	for _, line := range Lines(string(output)) {
		path, file, _ := strings.Cut(line, " ")
		files[path] = file
	}
	return func(path string) (io.ReadCloser, error) { return os.Open(files[path]) }
}

type listing struct {
	lines   map[string]bool
	visited map[types.Type]bool
}

func (l listing) add(format string, args ...any) { l.lines[fmt.Sprintf(format, args...)] = true }

func (l listing) object(object types.Object) {
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		l.add("const %s %s = %s", name, l.describe(object.Type()), object.Val())
	case *types.TypeName:
		l.publicType(name, object.Type())
	default:
		l.add("%s %s", name, l.describe(object.Type()))
	}
}

func (l listing) publicType(name string, typ types.Type) {
	receiver := types.Type(types.NewPointer(typ))
	switch underlying := typ.Underlying().(type) {
	case *types.Struct:
		l.add("type %s struct", name)
		for _, field := range exportedFields(underlying) {
			l.add("%s.%s %s", name, field.Name(), l.describe(field.Type()))
		}
	case *types.Interface:
		l.add("type %s interface", name)
		receiver = typ
	default:
		l.add("type %s %s", name, l.describe(underlying))
	}
	if types.Comparable(typ) {
		l.add("type %s is comparable", name)
	}
	for method := range types.NewMethodSet(receiver).Methods() {
		if method.Obj().Exported() {
			l.add("%s.%s %s", name, method.Obj().Name(), l.describe(method.Type()))
		}
	}
}

// exportedFields includes those that an embedded struct promotes.
func exportedFields(typ *types.Struct) (fields []*types.Var) {
	for field := range typ.Fields() {
		if field.Exported() {
			fields = append(fields, field)
		}
		inner, isStruct := field.Type().Underlying().(*types.Struct)
		if field.Embedded() && isStruct {
			fields = append(fields, exportedFields(inner)...)
		}
	}
	return fields
}

// parameterName matches the name before a parameter's type, which no caller depends on.
var parameterName = regexp.MustCompile(`(\(|, )\w+ `)

// describe writes a type without the packages of internal types, and lists those types' fields.
func (l listing) describe(typ types.Type) string {
	l.internalFields(typ)
	text := types.TypeString(typ, func(pkg *types.Package) string {
		if isInternal(pkg) {
			return "internal"
		}
		return pkg.Name()
	})
	return parameterName.ReplaceAllString(text, "$1")
}

func isInternal(pkg *types.Package) bool {
	return pkg != nil && strings.Contains(pkg.Path(), "/xrcat/") && strings.Contains(pkg.Path(), "/internal/")
}

// internalFields lists the fields of every internal struct that a caller can reach through typ.
func (l listing) internalFields(typ types.Type) {
	if l.visited[typ] {
		return
	}
	l.visited[typ] = true
	switch typ := types.Unalias(typ).(type) {
	case *types.Named:
		fields, isStruct := typ.Underlying().(*types.Struct)
		if !isStruct || !isInternal(typ.Obj().Pkg()) {
			return
		}
		for _, field := range exportedFields(fields) {
			l.add("internal.%s.%s", typ.Obj().Name(), field.Name())
			l.internalFields(field.Type())
		}
	case *types.Signature:
		l.internalFields(typ.Params())
		l.internalFields(typ.Results())
	case *types.Tuple:
		for variable := range typ.Variables() {
			l.internalFields(variable.Type())
		}
	case interface{ Elem() types.Type }:
		l.internalFields(typ.Elem())
	}
}
