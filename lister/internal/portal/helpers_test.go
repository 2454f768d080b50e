package portal_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
)

const (
	member    = "ZZ/GOV/1"
	subsystem = member + "/land"
	getParcel = subsystem + "/getParcel:v1"
)

var ecosystem = []string{getParcel, subsystem + "/listOwners", "ZZ/COM/2/bank/pay"}

// describe gives getParcel a WSDL whose request has these fields.
func describe(s *apptest.Story, input ...simulator.Field) {
	s.Sim.Edit(func(e *simulator.Ecosystem) {
		e.Service(getParcel).Description = simulator.WSDL("urn:land", simulator.Operation{Name: "getParcel", Version: "v1", Title: "Parcel details", Input: input})
	})
}

var (
	cadastralID = simulator.Field{Name: "cadastralId", Required: true, Documentation: "As on the title deed."}
	purpose     = simulator.Field{Name: "purposeOfUse", Required: true}
)

// A reader is a browser without JavaScript.
type reader struct {
	*apptest.Story
	client *http.Client
}

func newReader(s *apptest.Story) reader {
	jar, err := cookiejar.New(nil)
	s.Must(err)
	return reader{s, &http.Client{Jar: jar}}
}

// A page is what a reader ends up with, after redirects.
type page struct {
	reader
	status int
	header http.Header
	path   string
	root   *html.Node
	text   string
}

func (r reader) open(path string) page {
	r.T.Helper()
	return r.read(r.client.Get(r.URL + path)) //nolint:bodyclose // read closes it
}

// post sends pairs of names and values as a form.
func (r reader) post(path string, pairs ...string) page {
	r.T.Helper()
	return r.read(r.client.PostForm(r.URL+path, formValues(pairs))) //nolint:bodyclose // read closes it
}

// formValues makes a form of pairs of names and values. A later value replaces an earlier one.
func formValues(pairs []string) url.Values {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return form
}

func (r reader) signIn() reader {
	r.T.Helper()
	r.post("/sign-in", "token", apptest.AdminToken).shows("Sign out")
	return r
}

func (r reader) read(response *http.Response, err error) page {
	r.T.Helper()
	r.Must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.Must(err)
	root, err := html.Parse(strings.NewReader(string(body)))
	r.Must(err)
	return page{r, response.StatusCode, response.Header, response.Request.URL.RequestURI(), root, textOf(root)}
}

func textOf(root *html.Node) string {
	var text strings.Builder
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func hasAttribute(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

// byID is nil if the page has no such element.
func (p page) byID(id string) *html.Node {
	for n := range p.root.Descendants() {
		if attribute(n, "id") == id {
			return n
		}
	}
	return nil
}

// search types words into the page's search field.
func (p page) search(words string) page {
	p.T.Helper()
	form := p.all("form")[0]
	return p.open(attribute(form, "action") + "?" + formValues(append(page{root: form}.fields(), "q", words)).Encode())
}

func (p page) all(tag string) (nodes []*html.Node) {
	for n := range p.root.Descendants() {
		if n.Type == html.ElementNode && n.Data == tag {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (p page) shows(texts ...string) page {
	p.T.Helper()
	for _, text := range texts {
		if !strings.Contains(p.text, text) {
			p.T.Errorf("%s (%d) lacks %q: %.1500s", p.path, p.status, text, p.text)
		}
	}
	return p
}

func (p page) hides(text string) page {
	p.T.Helper()
	if strings.Contains(p.text, text) {
		p.T.Errorf("%s shows %q: %.1500s", p.path, text, p.text)
	}
	return p
}

// follow opens the first link that has the text.
func (p page) follow(text string) page {
	p.T.Helper()
	links := p.all("a")
	at := slices.IndexFunc(links, func(a *html.Node) bool { return strings.TrimSpace(textOf(a)) == text })
	if at < 0 {
		at = slices.IndexFunc(links, func(a *html.Node) bool { return strings.Contains(textOf(a), text) })
	}
	if at < 0 {
		p.T.Fatalf("%s has no link %q: %.1500s", p.path, text, p.text)
	}
	return p.open(attribute(links[at], "href"))
}

// press sends the first form whose button has the text, after typing pairs of names and values into it.
func (p page) press(text string, typed ...string) page {
	p.T.Helper()
	for _, node := range p.all("form") {
		form := page{root: node}
		if buttons := form.all("button"); len(buttons) > 0 && textOf(buttons[0]) == text {
			return p.post(attribute(node, "action"), append(form.fields(), typed...)...)
		}
	}
	p.T.Fatalf("%s has no button %q: %.1500s", p.path, text, p.text)
	return p
}

// fields gives what a browser would send of a page's fields, as pairs of names and values.
func (p page) fields() (pairs []string) {
	for n := range p.root.Descendants() {
		switch kind := attribute(n, "type"); {
		case n.Type != html.ElementNode:
		case n.Data == "textarea" && n.FirstChild != nil:
			pairs = append(pairs, attribute(n, "name"), n.FirstChild.Data)
		case n.Data == "option" && hasAttribute(n, "selected"):
			pairs = append(pairs, attribute(n.Parent, "name"), attribute(n, "value"))
		case n.Data == "input" && (kind != "checkbox" && kind != "radio" || hasAttribute(n, "checked")):
			pairs = append(pairs, attribute(n, "name"), attribute(n, "value"))
		}
	}
	return pairs
}

// holds checks that a field has the value.
func (p page) holds(name, value string) page {
	p.T.Helper()
	for pair := range slices.Chunk(p.fields(), 2) {
		if pair[0] == name && pair[1] == value {
			return p
		}
	}
	p.T.Errorf("%s has no field %s with %q: %q", p.path, name, value, p.fields())
	return p
}

func (p page) answers(status int) page {
	p.T.Helper()
	if p.status != status {
		p.T.Errorf("%s: status %d, want %d: %.1500s", p.path, p.status, status, p.text)
	}
	return p
}

// crawl looks at each page that links lead to, once for a path. It leaves out files, the API and its reference.
func (r reader) crawl(queue []string, look func(page)) {
	r.T.Helper()
	for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		p := r.open(queue[0])
		look(p)
		for _, a := range p.all("a") {
			href := attribute(a, "href")
			path, _, _ := strings.Cut(href, "?")
			skipped := strings.HasPrefix(path, "/v1/") || strings.HasPrefix(path, "/reference") || strings.HasSuffix(path, ".csv")
			if href[0] == '/' && !seen[path] && !skipped {
				seen[path], queue = true, append(queue, href)
			}
		}
	}
}
