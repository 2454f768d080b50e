package cutover

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxDepth is several times that of any message of the old interfaces.
const maxDepth = 50

// A node is a part of an answer, alike for XML, JSON and CSV. A list is children of one name.
type node struct {
	name, text string
	// kind is the JSON type of a value other than a string, which strict clients depend on.
	kind     string
	children []*node
	parent   *node
}

func (n *node) add(name, text string) *node {
	child := &node{name: name, text: text, parent: n}
	n.children = append(n.children, child)
	return child
}

// child gives the first child with a name, or nil. It can be called on nil, so that calls can be chained.
func (n *node) child(name string) *node {
	if n != nil {
		for _, child := range n.children {
			if child.name == name {
				return child
			}
		}
	}
	return nil
}

func (n *node) value(name string) string {
	child := n.child(name)
	if child != nil {
		return child.text
	}
	return ""
}

// within reports whether the node, or one above it, satisfies is.
func (n *node) within(is func(*node) bool) bool { return n != nil && (is(n) || n.parent.within(is)) }

// holds reports whether the node, or one below it, satisfies is.
func (n *node) holds(is func(*node) bool) bool {
	return is(n) || slices.ContainsFunc(n.children, func(child *node) bool { return child.holds(is) })
}

// fault is the text of a SOAP fault, or of the adapter's form of one.
func (n *node) fault() string {
	return cmp.Or(n.child("Fault").value("faultstring"), n.child("error").value("string"))
}

func parse(contentType string, body []byte) (*node, error) {
	root := &node{}
	switch {
	case len(bytes.TrimSpace(body)) == 0:
		return root, nil
	case strings.Contains(contentType, "xml"):
		return parseXML(body)
	case strings.Contains(contentType, "json"):
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		var value any
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		return root, root.fill(value, 0)
	}
	return parseCSV(body)
}

// parseXML gives the Body of an envelope. The Header only repeats the request's.
func parseXML(body []byte) (*node, error) {
	root, decoder := &node{}, newXMLDecoder(body)
	var text []byte
	for at, depth := root, 0; depth < maxDepth; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			root = cmp.Or(root.child("Envelope").child("Body"), root)
			root.name, root.parent = "", nil
			return root, nil
		} else if err != nil {
			return nil, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			at = at.add(t.Name.Local, "")
			depth++
			text = text[:0]
		case xml.CharData:
			text = append(text, t...)
		case xml.EndElement:
			if len(at.children) == 0 {
				at.text = string(text)
			}
			at = at.parent
			depth--
		}
	}
	return nil, errors.New("nested too deeply")
}

// fill sets the node from a JSON value. As in the adapter's JSON, null counts as absent, and a list of one as its item.
func (n *node) fill(value any, depth int) (err error) {
	if depth > maxDepth {
		return errors.New("nested too deeply")
	}
	each := func(name string, value any) {
		items, isList := value.([]any)
		if !isList && value != nil {
			items = []any{value}
		}
		for _, item := range items {
			err = cmp.Or(err, n.add(name, "").fill(item, depth+1))
		}
	}
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			each(name, v[name])
		}
	case []any:
		each("item", v)
	case string:
		n.text = v
	case json.Number:
		n.text, n.kind = v.String(), "number"
	case bool:
		n.text, n.kind = fmt.Sprint(v), "boolean"
	}
	return err
}

// columns maps the CSV export's headings to the names that the JSON uses.
var columns = map[string]string{
	"Date": "date", "XRoad instance": "xroadInstance", "Member class": "memberClass", "Member code": "memberCode",
	"Subsystem code": "subsystemCode", "Service code": "serviceCode", "Service version": "serviceVersion",
}

// defused matches a cell that our export begins with an apostrophe, so that no spreadsheet runs it as a formula.
var defused = regexp.MustCompile(`^'\s*[-+=@\t\r]`)

// parseCSV gives a node for each row, with the date that it stands under.
func parseCSV(body []byte) (*node, error) {
	rows, err := csv.NewReader(bytes.NewReader(body)).ReadAll()
	if err != nil || len(rows) == 0 || rows[0][0] != "Date" {
		return nil, errors.New("neither XML, JSON nor an export")
	}
	root := &node{}
	date := ""
	servers := false // the rows of Security Servers come last
	for _, cells := range rows[1:] {
		servers = servers || len(cells) > 1 && cells[1] == "Security server (SS) info:"
		if servers {
			root.add("server", strings.TrimRight(strings.Join(cells, ","), ","))
			continue
		}
		date = cmp.Or(cells[0], date)
		cells[0] = date
		row := root.add("row", "")
		for i, cell := range cells {
			if defused.MatchString(cell) {
				cell = cell[1:]
			}
			if cell != "" {
				row.add(cmp.Or(columns[rows[0][i]], rows[0][i]), cell)
			}
		}
	}
	return root, nil
}
