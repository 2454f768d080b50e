package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
	"github.com/xrcat/xrcat/internal/publish/replicator"
	"github.com/xrcat/xrcat/internal/publish/replicator/ckan"
	"github.com/xrcat/xrcat/internal/publish/replicator/fields"
	"github.com/xrcat/xrcat/internal/publish/replicator/xrcatapi"
)

// pairFlags describe one pair of catalogues. Prefer, From, Adopt and Under are also the defaults of each Pair.
type pairFlags struct {
	Left       string   `placeholder:"URL" help:"One catalogue: https://… for an xrcat, ckan+https://… for a CKAN site."`
	Right      string   `placeholder:"URL" help:"The other catalogue."`
	LeftToken  string   `secret:"" help:"Token for the left catalogue."`
	RightToken string   `secret:"" help:"Token for the right catalogue."`
	Prefer     string   `default:"left" help:"Whose edit wins where both changed the same field: left or right."`
	From       string   `local:"" default:"start" help:"What a pair's first poll takes: start for the present state, or now for later changes only."`
	Adopt      bool     `help:"Take over what others made in CKAN, where its xroad_* codes match a record."`
	Limit      []string `name:"replicate-under" placeholder:"ID" help:"Replicate only this instance, class, member or registry, and leave the rest alone. Repeatable."`
	Pair       []string `sep:"none" placeholder:"\"NAME=LEFT RIGHT [OPTION...]\"" help:"A further pair. Options: left-token-file=, right-token-file=, prefer=, from=, adopt, under=. Repeatable."`
}

func (f pairFlags) pairs() (pairs []*replicator.Pair, _ error) {
	if f.Left != "" || f.Right != "" || len(f.Pair) == 0 {
		pair, err := f.pair("")
		if err != nil {
			return nil, err
		}
		pairs = append(pairs, pair)
	}
	for i, text := range f.Pair {
		name, rest, _ := strings.Cut(text, "=")
		words := strings.Fields(rest)
		name = strings.TrimSpace(name)
		if name == "" || strings.ContainsAny(name, ": ") || len(words) < 2 {
			// The error does not quote the text, since someone may have put a token in it.
			return nil, fmt.Errorf(`--pair number %d: want "NAME=LEFT RIGHT [OPTION...]", `+
				`such as "public=https://inner.example ckan+https://data.example"`, i+1)
		}
		own, err := f.with(words)
		var pair *replicator.Pair
		if err == nil {
			pair, err = own.pair(name)
		}
		if err != nil {
			return nil, fmt.Errorf("--pair %s: %w", name, err)
		}
		if slices.ContainsFunc(pairs, func(p *replicator.Pair) bool { return p.Name == name || p.ID == pair.ID }) {
			return nil, fmt.Errorf("--pair %s: another pair has the same name or the same ends: keep one", name)
		}
		pairs = append(pairs, pair)
	}
	return pairs, nil
}

// with returns the flags of one --pair. It does not inherit the tokens, which are meant for other addresses.
func (f pairFlags) with(words []string) (own pairFlags, err error) {
	own = pairFlags{Left: words[0], Right: words[1], Prefer: f.Prefer, From: f.From, Adopt: f.Adopt}
	for i, word := range words[2:] {
		option, value, _ := strings.Cut(word, "=")
		switch strings.ToLower(strings.ReplaceAll(option, "_", "-")) {
		case "left-token-file":
			own.LeftToken, err = tokenFromFile(value)
		case "right-token-file":
			own.RightToken, err = tokenFromFile(value)
		case "prefer":
			own.Prefer = value
		case "from":
			own.From = value
		case "under":
			own.Limit = append(own.Limit, value)
		case "adopt":
			own.Adopt, err = strconv.ParseBool(cmp.Or(value, "true"))
			if err != nil {
				err = errors.New("write adopt, or adopt=false")
			}
		default:
			err = fmt.Errorf("option %d is unknown: use left-token-file=, right-token-file=, prefer=, from=, adopt or under=", i+1)
		}
		if err != nil {
			return own, err
		}
	}
	if own.Limit == nil {
		own.Limit = f.Limit
	}
	return own, nil
}

func tokenFromFile(path string) (string, error) {
	text, err := settings.ReadText(path)
	text = strings.TrimSpace(text)
	if err == nil && text == "" {
		err = fmt.Errorf("%s is empty: put the token in it", path)
	}
	return text, err
}

func (f pairFlags) pair(name string) (*replicator.Pair, error) {
	prefer := slices.Index([]string{"left", "right"}, strings.ToLower(f.Prefer))
	from := strings.ToLower(f.From)
	switch {
	case f.Left == "" || f.Right == "":
		return nil, errors.New("name two catalogues with --left and --right, or pairs of them with --pair")
	case prefer < 0:
		return nil, fmt.Errorf("prefer cannot be %q: use left or right", f.Prefer)
	case from != "start" && from != "now":
		return nil, fmt.Errorf("from cannot be %q: use start or now", f.From)
	}
	pair := &replicator.Pair{Prefer: replicator.Side(prefer), FromNow: from == "now"}
	var addresses, hosts [2]string
	for i, end := range [2]struct{ address, token string }{{f.Left, f.LeftToken}, {f.Right, f.RightToken}} {
		u, isCKAN, err := endAddress(end.address)
		if err != nil {
			return nil, fmt.Errorf("the %s address %w", replicator.Side(i), err)
		}
		if strings.ContainsFunc(end.token, unicode.IsControl) {
			return nil, fmt.Errorf("the %s token holds a line break or a control character: give the token alone", replicator.Side(i))
		}
		addresses[i], hosts[i] = u.String(), u.Host
		if isCKAN {
			pair.Ends[i] = ckan.New(u.String(), end.token, f.Adopt)
			pair.Translations = []replicator.Translation{ckan.Translation{}}
		} else {
			pair.Ends[i] = xrcatapi.New(u.String(), end.token)
		}
	}
	if addresses[0] == addresses[1] {
		return nil, errors.New("left and right are the same catalogue: name two")
	}
	var under fields.Under
	for _, text := range f.Limit {
		id, err := catalog.ParseID(text)
		if err != nil || id.Parent() != "" {
			return nil, fmt.Errorf("cannot replicate only under %q: want INSTANCE[/CLASS[/MEMBER]] or a registry's name", text)
		}
		under = append(under, id)
	}
	slices.Sort(under)
	if under != nil {
		pair.Translations = append(pair.Translations, under)
	}
	// The ID depends on the ends and the limit, because what is stored about a pair no longer holds if they change.
	pair.ID = string(catalog.DigestOf(fmt.Appendf(nil, "%q %q", addresses, under))[:16])
	pair.Name = cmp.Or(name, hosts[0]+" <> "+hosts[1])
	return pair, nil
}

func endAddress(text string) (u *url.URL, isCKAN bool, _ error) {
	u, err := url.Parse(strings.TrimRight(text, "/"))
	if err == nil {
		u.Scheme, isCKAN = strings.CutPrefix(u.Scheme, "ckan+")
	}
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, false, errors.New("must begin with https:// or http:// for an xrcat, or with ckan+https:// or ckan+http://")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return nil, false, errors.New("must hold no password or query: give the token as a setting of its own")
	}
	u.Host = strings.ToLower(u.Host)
	return u, isCKAN, nil
}
