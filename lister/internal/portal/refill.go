package portal

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// refill puts what was typed back into the refused form on a rendered page.
func (f refusedForm) refill(page string) (string, error) {
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", err
	}
	forms := elements(root, "form")
	i := slices.IndexFunc(forms, f.cameFrom)
	if i >= 0 { // or else what it concerned is gone from the page
		f.fillIn(forms[i])
	}
	// portal.js gives the page this address in place of the form's, so that reloading does not send the form again.
	elements(root, "head")[0].AppendChild(&html.Node{Type: html.ElementNode, Data: "link", Attr: []html.Attribute{
		{Key: "id", Val: "home-of-form"}, {Key: "rel", Val: "canonical"}, {Key: "href", Val: f.home},
	}})
	var filled strings.Builder
	err = html.Render(&filled, root)
	return filled.String(), err
}

func (f refusedForm) fillIn(form *html.Node) {
	for _, field := range elements(form, "input", "textarea", "select") {
		fill(field, f.typed[attributeOf(field, "name")])
	}
	for parent := range form.Ancestors() {
		if parent.Data == "details" {
			setFlag(parent, "open", true)
		}
	}
}

// cameFrom reports whether a form is the one that was sent. Hidden fields tell apart the forms that share an address.
func (f refusedForm) cameFrom(form *html.Node) bool {
	action, err := url.Parse(attributeOf(form, "action"))
	if err != nil || action.Path != f.action {
		return false
	}
	return !slices.ContainsFunc(elements(form, "input"), func(input *html.Node) bool {
		return attributeOf(input, "type") == "hidden" && !slices.Contains(f.typed[attributeOf(input, "name")], attributeOf(input, "value"))
	})
}

func fill(field *html.Node, typed []string) {
	kind := attributeOf(field, "type")
	switch {
	case kind == "checkbox" || kind == "radio":
		setFlag(field, "checked", slices.Contains(typed, cmp.Or(attributeOf(field, "value"), "on")))
	case kind == "hidden" || kind == "password" || len(typed) == 0:
	case field.Data == "select":
		for _, option := range elements(field, "option") {
			setFlag(option, "selected", slices.Contains(typed, attributeOf(option, "value")))
		}
	case field.Data == "textarea":
		if field.FirstChild != nil {
			field.RemoveChild(field.FirstChild)
		}
		field.AppendChild(&html.Node{Type: html.TextNode, Data: typed[0]})
	default:
		setFlag(field, "value", false)
		field.Attr = append(field.Attr, html.Attribute{Key: "value", Val: typed[0]})
	}
}

func elements(root *html.Node, tags ...string) (found []*html.Node) {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && slices.Contains(tags, n.Data) {
			found = append(found, n)
		}
	}
	return found
}

func attributeOf(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// setFlag adds or removes an attribute.
func setFlag(n *html.Node, name string, present bool) {
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
	if present {
		n.Attr = append(n.Attr, html.Attribute{Key: name})
	}
}
