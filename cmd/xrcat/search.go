package main

import (
	"fmt"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/search"
)

type searchCmd struct {
	Words []string `arg:"" help:"Words, or parts of words, that must all match."`
	databaseFlag
	Kind  string `local:"" enum:",member,subsystem,service,server,organization" default:"" placeholder:"KIND" help:"Only member, subsystem, service, server or organization."`
	Type  string `local:"" placeholder:"TYPE" help:"Only services of type SOAP, OPENAPI, REST or UNKNOWN."`
	Under string `local:"" placeholder:"ID" help:"Only this identifier and all below it."`
	Limit int    `local:"" default:"20" help:"Most hits to print."`
	jsonFlag
}

func (c *searchCmd) Run(a *app) (err error) {
	q := search.Query{
		Text: strings.Join(c.Words, " "), Kind: catalog.Kind(c.Kind), Type: catalog.ServiceType(strings.ToUpper(c.Type)), Limit: c.Limit,
	}
	switch q.Type {
	case "", catalog.SOAP, catalog.OpenAPI, catalog.REST, catalog.Unknown:
	default:
		return wrongCall(fmt.Errorf("--type cannot be %q: use SOAP, OPENAPI, REST or UNKNOWN", c.Type))
	}
	if c.Limit < 1 {
		return wrongCall(fmt.Errorf("--limit cannot be %d: use 1 or more", c.Limit))
	}
	q.Under, err = underID(c.Under)
	if err != nil {
		return err
	}
	store, err := c.openExisting(a)
	if err != nil {
		return err
	}
	defer store.Close()
	result, err := store.Search(a.ctx, q)
	if err != nil {
		return err
	}
	if c.JSON {
		return a.printJSON(struct {
			Items []search.Hit `json:"items"`
			Total int          `json:"total"`
		}{result.Hits, result.Total})
	}
	for _, hit := range result.Hits {
		if _, err := fmt.Fprint(a.stdout, hitText(hit)); err != nil {
			return err
		}
	}
	if result.Total == 0 {
		fmt.Fprintln(a.stderr, "Nothing matches. Try fewer words, or a part of one.")
	} else if result.Total > len(result.Hits) {
		fmt.Fprintf(a.stderr, "These are the best %d of %d hits: raise --limit for more.\n", len(result.Hits), result.Total)
	}
	return nil
}

func hitText(hit search.Hit) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%-12s %s", hit.Kind, hit.ID)
	if hit.Name != "" {
		fmt.Fprintf(&text, " %q", hit.Name)
	}
	for _, match := range hit.Matches {
		fmt.Fprintf(&text, "\n    %-14s", match.Where)
		for _, piece := range match.Pieces() {
			if piece.Marked {
				piece.Text = "[" + piece.Text + "]"
			}
			text.WriteString(piece.Text)
		}
		if hit.Type != catalog.SOAP && len(match.Operations) > 0 {
			text.WriteString("  (" + printable(strings.Join(match.Operations, ", ")) + ")")
		}
	}
	return text.String() + "\n"
}
