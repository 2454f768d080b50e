package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/usage"
	"github.com/xrcat/xrcat/internal/model/verdict"
	"github.com/xrcat/xrcat/internal/service/insight"
)

const (
	listerTimeout  = time.Minute
	maxListerReply = 32 << 20
	// maxOperationQuery keeps the request within what proxies take. A change to more operations is taken to concern them all.
	maxOperationQuery = 6000
)

// serviceFlags make diff say whom a change would hurt.
type serviceFlags struct {
	Service string `local:"" group:"Who would be hurt" placeholder:"ID" help:"The service that the files describe. Lists who calls what changes."`
	DB      string `secret:"" group:"Who would be hurt" default:"xrcat.db" help:"The database that has its usage, or a lister's http or https URL."`
	Lister  string `group:"Who would be hurt" aliases:"url" placeholder:"URL" help:"A lister to ask, in place of --db."`
	Token   string `secret:"" group:"Who would be hurt" placeholder:"TOKEN" help:"Token for that lister, with the scope usage."`
	Days    int    `local:"" group:"Who would be hurt" placeholder:"N" help:"How many days of calls count. Default: the catalogue's --usage-days."`
}

// foresee gives the consumers that findings would hurt. It is zero without --service.
func (f serviceFlags) foresee(app *app, findings verdict.Findings) (impact insight.Impact, err error) {
	if f.Service == "" {
		return impact, nil
	}
	service, err := catalog.ParseID(strings.TrimSpace(f.Service))
	if err != nil || service.Kind() != catalog.KindService {
		return impact, fmt.Errorf("--service: %q is no service: want INSTANCE/CLASS/MEMBER/SUBSYSTEM/SERVICE[:VERSION]", f.Service)
	}
	if f.Days < 0 || f.Days > usage.MaxDays {
		return impact, fmt.Errorf("--days cannot be %d: use 1 to %d", f.Days, usage.MaxDays)
	}
	own := findings.For(service.Service().Code, service.Service().Version)
	operations := insight.HurtOperations(own)
	// The question is asked even of a harmless change, so that a wrong identifier or token does not wait for the day it matters.
	if f.Lister != "" || strings.HasPrefix(f.DB, "http://") || strings.HasPrefix(f.DB, "https://") {
		impact, err = f.askLister(app, service, operations)
	} else {
		impact, err = f.askDatabase(app, service, operations)
	}
	if err != nil {
		return impact, fmt.Errorf("--service: %w", err)
	}
	if !own.Level().AtLeast(catalog.LevelWarning) {
		impact.Affected = []usage.Affected{}
	}
	return impact, nil
}

func (f serviceFlags) askDatabase(app *app, service catalog.ID, operations []string) (insight.Impact, error) {
	store, err := databaseFlag{DB: f.DB}.openExisting(app)
	if err != nil {
		return insight.Impact{}, fmt.Errorf("%w, or a lister with --lister", err)
	}
	defer store.Close()
	answers, err := insight.NewUsage(app.ctx, store, f.Days)
	if err != nil {
		return insight.Impact{}, err
	}
	return answers.Foresee(app.ctx, service, answers.Recent(0), operations)
}

func (f serviceFlags) askLister(app *app, service catalog.ID, operations []string) (impact insight.Impact, err error) {
	base, err := url.Parse(cmp.Or(f.Lister, f.DB))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		return impact, errors.New("want the lister's address, such as https://catalogue.example")
	}
	query := url.Values{"operation": operations}
	if len(query.Encode()) > maxOperationQuery {
		query = url.Values{}
	}
	if f.Days > 0 {
		query.Set("days", fmt.Sprint(f.Days))
	}
	address := base.JoinPath("v1", "affected", url.PathEscape(string(service)))
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(app.ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return impact, err
	}
	request.Header.Set("User-Agent", userAgent())
	if f.Token != "" {
		request.Header.Set("Authorization", "Bearer "+f.Token)
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Timeout: listerTimeout, CheckRedirect: stay}).Do(request)
	if err != nil {
		return impact, fmt.Errorf("the lister could not be reached: %w", err)
	}
	defer response.Body.Close()
	return readImpact(response)
}

func readImpact(response *http.Response) (insight.Impact, error) {
	var reply struct {
		insight.Impact
		// Detail is that of a problem document.
		Detail string
	}
	err := json.NewDecoder(io.LimitReader(response.Body, maxListerReply)).Decode(&reply)
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		return insight.Impact{}, errors.New("the lister wants a token with the scopes catalog and usage: give one with --token")
	case reply.Detail != "":
		return insight.Impact{}, fmt.Errorf("the lister answered with status %d: %s", response.StatusCode, printable(reply.Detail))
	case err != nil || response.StatusCode != http.StatusOK || reply.Coverage == nil:
		return insight.Impact{}, fmt.Errorf("the reply, of status %d, is not an xrcat lister's: check the address", response.StatusCode)
	}
	return reply.Impact, nil
}

// impactRemarks says in sentences who would be hurt, and what that rests on.
func impactRemarks(impact insight.Impact) []string {
	if impact.Coverage == nil {
		return nil
	}
	lead := "Affects " + english.Plural(len(impact.Affected), "consumer", "") + ":"
	switch {
	case impact.Affected == nil:
		lead = "Who would be hurt is unknown."
	case len(impact.Affected) == 0:
		lead = "Affects no known consumer."
	}
	remarks := []string{lead}
	for _, a := range impact.Affected {
		remarks = append(remarks, fmt.Sprintf("%s: %s, the last on %s", a.Consumer, english.Plural(int(a.Calls), "call", ""), a.Last))
	}
	return append(remarks, impact.Coverage.Summary)
}
