package portal_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/i18n"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
)

const (
	prefix = "/catalog"
	// marked is a language that an operator's file adds. It is English with each message in brackets,
	// so that a text outside them is one that no language could translate.
	marked = "de"
)

func markedMessages(t *testing.T) *i18n.Bundle {
	english, err := i18n.BuiltIn().Listing("en")
	if err != nil {
		t.Fatal(err)
	}
	// A list of months or weekdays starts with one of these, and is only shown inside a date.
	file := regexp.MustCompile(`(?m)^en(\S*) = "(Jan.*|Monday.*)"$`).ReplaceAllString(english, marked+`$1 = "$2"`)
	file = regexp.MustCompile(`(?m)^en(\S*) = "(.*)"$`).ReplaceAllString(file, marked+`$1 = "⟦$2⟧"`)
	messages, err := i18n.New(i18n.File{Name: "marked", Text: []byte(file)})
	if err != nil {
		t.Fatal(err)
	}
	return messages
}

var (
	bracketed = regexp.MustCompile(`⟦[^⟦⟧]*⟧`)
	// apiRoute is the title of an operation's page in the reference.
	apiRoute = regexp.MustCompile(`^(GET|POST|PUT|PATCH|DELETE) /\S*`)
	letters  = regexp.MustCompile(`\pL{2,}`)
	// storyWords are the members' own, and the names of formats, units and languages.
	storyWords = strings.Fields(`Member ZZ GOV gov COM com NGO ngo land bank aid ss example getParcel listOwners parcels pay give Parcel details map find draw
		As on the title deed cadastralId purposeOfUse Palvelukatalogi SOAP OpenAPI WSDL document literal curl request text xml application json ms min OK ann org
		English Suomi Svenska Eesti Íslenska`)
)

// untranslated gives the words of a page in the marked language that come neither from a message nor from the story.
// It leaves out code, and what the page itself declares to be in another language or not for translating.
func untranslated(n *html.Node) (words []string) {
	otherLanguage := hasAttribute(n, "lang") && attribute(n, "lang") != marked
	if n.Data == "code" || n.Data == "pre" || otherLanguage || attribute(n, "translate") == "no" {
		return nil
	}
	text := attribute(n, "aria-label") + " " + attribute(n, "title") + " " + attribute(n, "placeholder")
	if n.Type == html.TextNode {
		text = apiRoute.ReplaceAllString(n.Data, "")
	}
	for bracketed.MatchString(text) {
		text = bracketed.ReplaceAllString(text, " ")
	}
	words = slices.DeleteFunc(letters.FindAllString(text, -1), func(word string) bool {
		return slices.Contains(storyWords, word) || strings.HasSuffix(longService, word)
	})
	for child := range n.ChildNodes() {
		words = append(words, untranslated(child)...)
	}
	return words
}

// targets gives where a page's links, images, scripts and forms lead. A form that is sent with GET has its fields in the query.
func (p page) targets() (links, posts []string) {
	for n := range p.root.Descendants() {
		action := attribute(n, "action")
		switch {
		case attribute(n, "method") == "post":
			posts = append(posts, action)
		case action != "":
			path, _, _ := strings.Cut(action, "#")
			links = append(links, path+"?"+formValues(page{root: n}.fields()).Encode())
		case hasAttribute(n, "href") && !hasAttribute(n, "hreflang"):
			links = append(links, attribute(n, "href"))
		case hasAttribute(n, "src"):
			links = append(links, attribute(n, "src"))
		}
	}
	return links, posts
}

// A crawler follows every link from a past date. It keeps no cookies, so only the links can carry the language.
type crawler struct {
	reader
	language string
	queue    []string
	seen     map[string]bool
}

// add queues an address unless one like it was seen. In the marked language, addresses are alike if only the values of
// their parameters differ. The other languages use the same templates, so one page of each kind is enough for them.
func (c *crawler) add(target *url.URL) {
	key := kindOfPage(target)
	if c.language == marked {
		key = target.Path + fmt.Sprint(slices.Sorted(maps.Keys(target.Query())))
	}
	if !c.seen[key] {
		c.seen[key] = true
		c.queue = append(c.queue, target.RequestURI())
	}
}

// A bearer sends a token with each request.
type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func (c *crawler) check(p page) {
	if p.status != http.StatusOK || !strings.HasPrefix(p.path, prefix+"/") {
		c.T.Errorf("%s: status %d", p.path, p.status)
	}
	if !strings.HasPrefix(p.header.Get("Content-Type"), "text/html") {
		return
	}
	if attribute(p.all("html")[0], "lang") != c.language || p.byID("as-of") == nil {
		c.T.Errorf("%s has lost the language %s, or does not say which time it shows", p.path, c.language)
	}
	if words := untranslated(p.root); c.language == marked && len(words) > 0 {
		c.T.Errorf("%s has text that is not translated: %.40q", p.path, words)
	}

	links, posts := p.targets()
	for _, link := range append(links, posts...) {
		target, err := url.Parse(link)
		c.Must(err)
		if target.Host == "example.org" && !strings.HasPrefix(target.Path, prefix) || target.Path == "" {
			continue // the operator's own link, or a place on the page
		}
		path, inside := strings.CutPrefix(target.Path, prefix+"/")
		isPage := !strings.HasPrefix(path, "v1/") && !strings.HasPrefix(path, "assets/")
		switch {
		case !inside:
			c.T.Errorf("%s leaves the prefix: %s", p.path, link)
		case slices.Contains(posts, link):
		case target.Host != "" && strings.HasPrefix(p.path, prefix+"/mail?"): // a mail is shown as it was written
		case isPage && !target.Query().Has("at"):
			if !c.offersPresent(p, link) {
				c.T.Errorf("%s drops the date in silence: %s", p.path, link)
			}
		default:
			c.add(target)
		}
	}
}

// offersPresent reports whether a link is the one that says "Back to the present". That it works is checked in one language.
func (c *crawler) offersPresent(p page, link string) bool {
	back := page{root: p.byID("as-of")}.all("a")
	return attribute(back[0], "href") == link && (c.language != "en" || c.open(link).status == http.StatusOK)
}

func TestEveryLinkKeepsTheDateThePrefixAndTheLanguage(t *testing.T) {
	t.Parallel()
	s := fullStory(t, func(setup *apptest.Setup) {
		setup.Lister.PublicURL = "https://example.org" + prefix
		setup.Lister.Messages = markedMessages(t)
	})
	client := &http.Client{Transport: bearer(s.Register("ann", access.Terms{Scopes: access.Scopes}))}
	confirmation := watchTheLand(reader{s, client})
	for _, language := range s.Lister.Messages.Languages() {
		c := crawler{reader: reader{s, client}, language: language.Code(), seen: map[string]bool{}}
		then := "at=2031-04-10&lang=" + c.language
		c.queue = []string{
			prefix + "/?" + then, prefix + "/search?q=purposeOfUse&" + then, prefix + "/sign-in?" + then,
			prefix + "/status?at=2031-01-01&lang=" + c.language, prefix + confirmation + "?" + then,
		}
		for ; len(c.queue) > 0; c.queue = c.queue[1:] {
			c.check(c.open(c.queue[0]))
		}
		if len(c.seen) < 18 && !t.Failed() {
			t.Errorf("the crawl in %s met only %d addresses", c.language, len(c.seen))
		}
	}
}
