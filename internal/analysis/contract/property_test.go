package contract

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/description"
)

// A plan is a generated contract: a graph of types, shared and recursive, and the two at which
// each operation's request and response start. Type 0 is the one that is edited.
type plan struct {
	uses       [][]int
	operations [][2]int
}

func newPlan(random *rand.Rand) plan {
	p := plan{uses: make([][]int, 4+random.IntN(8))}
	for i := 1; i < len(p.uses); i++ {
		for range random.IntN(3) {
			p.uses[i] = append(p.uses[i], random.IntN(len(p.uses)))
		}
	}
	for range 2 + random.IntN(6) {
		p.operations = append(p.operations, [2]int{random.IntN(len(p.uses)), random.IntN(len(p.uses))})
	}
	return p
}

func (p plan) reachesEdit(from int, seen map[int]bool) bool {
	if seen[from] {
		return false
	}
	seen[from] = true
	return from == 0 || slices.ContainsFunc(p.uses[from], func(next int) bool { return p.reachesEdit(next, seen) })
}

// breaks gives the verdict that an operation must get for an edit that breaks the given sides.
func (p plan) breaks(operation int, request, response bool) bool {
	return request && p.reachesEdit(p.operations[operation][0], map[int]bool{}) || response && p.reachesEdit(p.operations[operation][1], map[int]bool{})
}

// wsdl writes the plan with the given content in type 0, and type names that start with prefix.
func (p plan) wsdl(edited, prefix string) string {
	content, types, _ := strings.Cut(edited, "|")
	for i, uses := range p.uses {
		if i > 0 {
			members := []string{el("name")}
			for j, used := range uses {
				members = append(members, el(fmt.Sprint("f", j), fmt.Sprintf(`type="t:%s%d"`, prefix, used), optional))
			}
			content = seq(members...)
		}
		types += in(fmt.Sprintf(`complexType name="%s%d"`, prefix, i), content)
	}
	var messages, abstract, bound string
	for i, roots := range p.operations {
		for s, root := range roots {
			types += el(fmt.Sprintf("e%d.%d", i, s), fmt.Sprintf(`type="t:%s%d"`, prefix, root))
			messages += fmt.Sprintf(`<message name="m%d.%d"><part name="body" element="t:e%[1]d.%d"/></message>`, i, s)
		}
		abstract += fmt.Sprintf(`<operation name="op%d"><input message="t:m%[1]d.0"/><output message="t:m%[1]d.1"/></operation>`, i)
		bound += fmt.Sprintf(`<operation name="op%d"><x:version>v1</x:version></operation>`, i)
	}
	return strings.NewReplacer("</types>", "</types>"+messages, "</portType>", abstract+"</portType>", "</binding>", bound+"</binding>").Replace(service("", "", types))
}

func TestEditsToGeneratedWSDLsBreakTheRightServices(t *testing.T) {
	random, edits := rand.New(rand.NewPCG(6, 1)), schemaEdits()
	for round := range 6 * len(edits) {
		p, edit := newPlan(random), edits[round%len(edits)]
		findings := compare(read(t, p.wsdl(edit.old, "Old")), read(t, p.wsdl(edit.changed, "New")))
		for i := range p.operations {
			own := findings.For(fmt.Sprint("op", i), "v1")
			if want := p.breaks(i, edit.request == Breaking, edit.response == Breaking); own.Breaking() != want {
				t.Fatalf("round %d, %s, in %v: op%d has %q, want breaking %t", round, edit.name, p, i, summary(own), want)
			}
		}
	}
}

func (p plan) openAPI(edited, prefix string) string {
	ref := func(i int) string { return fmt.Sprintf(`{"$ref":"#/components/schemas/%s%d"}`, prefix, i) }
	schemas, paths := []string{fmt.Sprintf(`"%s0":{"type":"object",%s}`, prefix, edited)}, []string{}
	for i, uses := range p.uses[1:] {
		properties := `"name":{"type":"string"}`
		for j, used := range uses {
			properties += fmt.Sprintf(`,"f%d":%s`, j, ref(used))
		}
		schemas = append(schemas, fmt.Sprintf(`"%s%d":{"type":"object","properties":{%s}}`, prefix, i+1, properties))
	}
	for i, roots := range p.operations {
		const content = `{"content":{"application/json":{"schema":%s}}}`
		paths = append(paths, fmt.Sprintf(`"/op%d":{"post":{"requestBody":`+content+`,"responses":{"200":`+content+`}}}`, i, ref(roots[0]), ref(roots[1])))
	}
	return `{"openapi":"3.0.1","paths":{` + strings.Join(paths, ",") + `},"components":{"schemas":{` + strings.Join(schemas, ",") + `}}}`
}

func TestEditsToGeneratedAPIsBreakTheRightOperations(t *testing.T) {
	a := func(more string) string { return `"properties":{"a":{"type":"string"` + more + `}}` }
	const required = `"required":["a"],`
	edits := []struct {
		old, changed      string
		request, response bool
	}{
		{a(""), a(""), false, false},
		{a(""), a(`},"b":{"type":"string"`), false, false},
		{a(""), required + a(""), true, false},
		{required + a(""), a(""), false, true},
		{a(""), `"properties":{"a":{"type":"object"}}`, true, true},
		{a(""), a(`,"nullable":true`), false, true},
		{a(`,"maxLength":9`), a(`,"maxLength":5`), true, false},
		{a(`,"enum":["x","y"]`), a(`,"enum":["x"]`), true, false},
		{a(`,"enum":["x"]`), a(`,"enum":["x","y"]`), false, true},
		{required + a(""), `"allOf":[{` + required + a("") + `}]`, false, false},
	}
	random := rand.New(rand.NewPCG(6, 2))
	for round := range 8 * len(edits) {
		p, edit := newPlan(random), edits[round%len(edits)]
		findings := compare(read(t, p.openAPI(edit.old, "Old")), read(t, p.openAPI(edit.changed, "New")))
		for i := range p.operations {
			own := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Operation != fmt.Sprint("POST /op", i) })
			if want := p.breaks(i, edit.request, edit.response); own.Breaking() != want {
				t.Fatalf("round %d, %v, in %v: op%d has %q, want breaking %t", round, edit, p, i, summary(own), want)
			}
		}
	}
}

// reach reports whether start leads to the wanted name, by the plain rule that a
// definition uses every definition that it names. It shares no code with the model.
func reach(root, start *description.Node, wanted string) bool {
	definitions := map[string][]*description.Node{}
	var index func(*description.Node)
	index = func(n *description.Node) {
		for child := range n.Children() {
			if child.Name == "types" || child.Name == "schema" {
				index(child)
			} else {
				key := strings.TrimPrefix(strings.TrimPrefix(child.Name, "complex"), "simple") + n.Attr("targetNamespace") + " " + child.Attr("name")
				definitions[key] = append(definitions[key], child)
			}
		}
	}
	index(root)
	seen := map[*description.Node]bool{}
	var visit func(*description.Node) bool
	visit = func(n *description.Node) bool {
		if n == nil || seen[n] || n.Attr("maxOccurs") == "0" {
			return false
		}
		seen[n] = true
		for child := range n.Children() {
			kind := map[string]string{"type": "Type", "base": "Type", "arrayType": "Type", "element": "element", "message": "message", "ref": n.Name}[child.Name]
			name, _, _ := strings.Cut(child.Text, "[")
			if child.Kind == description.Attribute && (child.Text == wanted || slices.ContainsFunc(definitions[kind+child.QName().Space+" "+name], visit)) ||
				child.Kind == description.Element && visit(child) {
				return true
			}
		}
		return false
	}
	return visit(start)
}

var plainElement = regexp.MustCompile(`<(\w+:)?element name="[^"]+" type="(\w+:)?string" ?/>`)

// The real file is given a marked element, which is then edited.
func TestEditsToRealWSDLsBreakTheRightServices(t *testing.T) {
	random, broken := rand.New(rand.NewPCG(6, 3)), 0
	marked := []struct {
		attributes string
		breaks     [2]bool
	}{
		{`minOccurs="1" maxOccurs="2" nillable="false"`, [2]bool{false, false}},
		{`minOccurs="2" maxOccurs="2"`, [2]bool{true, false}},
		{`minOccurs="1" maxOccurs="2" nillable="true"`, [2]bool{false, true}},
	}
	for _, file := range corpus(t) {
		text := sample(t, file.name)
		places := plainElement.FindAllStringSubmatchIndex(text[:min(len(text), 200_000)], -1)
		if len(places) == 0 || len(text) > 400_000 {
			continue
		}
		at := places[random.IntN(len(places))]
		with := func(attributes string) *description.Document {
			tag := strings.Fields(text[at[0]:at[1]])[0]
			return read(t, text[:at[1]]+tag+` name="xrcatMark" `+attributes+"/>"+text[at[1]:])
		}
		old := with(`maxOccurs="2"`)
		var reached [][2]bool
		var offers []*offer
		c := Analyse(old)
		for _, o := range c.Operations {
			offers = append(offers, c.wsdl.offers[o.Name]...)
		}
		for _, o := range offers {
			uses := func(direction string) bool {
				return reach(old.Root, o.abstract.Element(wsdlSpace, direction), "xrcatMark")
			}
			reached = append(reached, [2]bool{uses("input"), uses("output") || uses("fault")})
		}
		for _, edit := range marked {
			findings := compare(old, with(edit.attributes))
			for i, o := range offers {
				own, want := findings.For(o.name, o.version), edit.breaks[0] && reached[i][0] || edit.breaks[1] && reached[i][1]
				if own.Breaking() != want {
					t.Errorf("%s, %s after byte %d: %s has %q, want breaking %t", file.name, edit.attributes, at[1], o.name, summary(own), want)
				}
				if want {
					broken++
				}
			}
		}
	}
	if broken < 10 {
		t.Errorf("the edits broke only %d services, which proves little", broken)
	}
}

func TestEditsToRealAPIsBreakTheRightOperation(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 4))
	for _, file := range corpus(t) {
		if !strings.HasPrefix(file.name, "openapi/") {
			continue
		}
		old := read(t, sample(t, file.name))
		operations := Analyse(old).Operations
		target, required := operations[random.IntN(len(operations))], random.IntN(2) == 0
		text, _ := old.JSON()
		var tree map[string]any
		if err := json.Unmarshal(text, &tree); err != nil {
			t.Fatal(err)
		}
		operation := tree["paths"].(map[string]any)[target.Path].(map[string]any)[strings.ToLower(target.Method)].(map[string]any)
		parameters, _ := operation["parameters"].([]any)
		operation["parameters"] = append(parameters, map[string]any{"name": "xrcatMark", "in": "query", "required": required})
		text, _ = json.Marshal(tree)
		findings := compare(old, read(t, string(text)))
		if len(findings) != 1 || findings[0].Operation != target.Name || findings.Breaking() != required {
			t.Errorf("%s: a new parameter of %s, required %t: %v", file.name, target.Name, required, findings)
		}
	}
}
