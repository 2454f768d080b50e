package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/xrcat/xrcat/internal/collect/harvest"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/pin"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func indented(t *testing.T, value any) string {
	text, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(text) + "\n"
}

func TestPinOpenAPI(t *testing.T) {
	site := shell{}.serving(t, "serve", "--db", testdb.SQLite(t))
	document := apptest.Get[json.RawMessage](site, "/v1/openapi.json")
	pin.Hold(t, "testdata/pins/openapi.json", indented(t, document), pin.OpenAPI)
}

func TestPinHelp(t *testing.T) {
	t.Setenv("COLUMNS", "120")
	var help strings.Builder
	var add func(node *kong.Node, words ...string)
	add = func(node *kong.Node, words ...string) {
		fmt.Fprintf(&help, "$ xrcat %s\n", strings.Join(append(words, "--help"), " "))
		fmt.Fprintln(&help, shell{}.xrcat(t, append(words, "--help")...).stdout)
		for _, child := range node.Children {
			add(child, append(words, child.Name)...)
		}
	}
	add(kong.Must(&cli{}, kong.Vars{"version": ""}).Model.Node)
	pin.Hold(t, "testdata/pins/help.txt", help.String(), commandsAndFlags)
}

// flagLine matches a flag in a help text, with its short form and with its default where that is no PLACEHOLDER.
var flagLine = regexp.MustCompile(`^ {2,6}((-\w, )?--[\w\[\]-]+(="[^"]*"|=\d\S*)?)`)

// commandsAndFlags lists what scripts rely on. A flag's name is also that of its variable and its key in the settings file.
func commandsAndFlags(help string) (facts []string) {
	var command string
	for _, line := range pin.Lines(help) {
		if strings.HasPrefix(line, "$ ") {
			command = strings.TrimSuffix(line[2:], " --help")
			facts = append(facts, command)
		}
		if flag := flagLine.FindStringSubmatch(line); flag != nil {
			facts = append(facts, command+" "+flag[1])
		}
	}
	return facts
}

// Members of a cluster may be of different releases while they are upgraded one by one.
func TestPinClusterMessages(t *testing.T) {
	var messages struct {
		Job   harvest.Job
		Reply harvest.Reply
	}
	fill(reflect.ValueOf(&messages).Elem(), 12)
	pin.Hold(t, "testdata/pins/cluster.json", indented(t, messages), pin.JSON)
}

// fill gives every field a value, so that none is left out of the JSON. depth ends types that hold themselves.
func fill(value reflect.Value, depth int) {
	switch {
	case !value.CanSet() || depth == 0:
	case value.CanInt():
		value.SetInt(1)
	case value.Kind() == reflect.String:
		value.SetString("text")
	case value.Kind() == reflect.Bool:
		value.SetBool(true)
	case value.Kind() == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), depth-1)
	case value.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), depth-1)
	case value.Kind() == reflect.Struct:
		for i := range value.NumField() {
			fill(value.Field(i), depth-1)
		}
	}
}

func TestPinGoAPI(t *testing.T) {
	var packages []string
	for _, name := range []string{"actors", "catalog", "lister", "persistence", "scheduler"} {
		packages = append(packages, "github.com/xrcat/xrcat/"+name)
	}
	pin.Hold(t, "testdata/pins/go-api.txt", pin.GoAPI(t, packages...), pin.Lines)
}
