package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/queries"
	"github.com/xrcat/xrcat/internal/model/webhookstate"
	"github.com/xrcat/xrcat/internal/publish/delivery"
)

// A Request asks for a new webhook.
type Request struct {
	URL      string              `json:"url" doc:"Where to POST. Credentials in it are sent as Basic authentication"`
	Name     string              `json:"name,omitempty" doc:"For the administrator's own use"`
	Format   webhookstate.Format `json:"format,omitempty" enum:"json,text" doc:"text is for Slack, Teams and Mattermost. The default is json"`
	Kind     catalog.Kind        `json:"kind,omitempty" enum:"member,subsystem,service,server,organization"`
	Under    string              `json:"under,omitempty" doc:"An identifier, and all below it"`
	UsedBy   string              `json:"used_by,omitempty" doc:"The services that this member or subsystem calls. Adds to under"`
	Breaking bool                `json:"breaking,omitempty" doc:"Only what can break a service's clients"`
	Level    catalog.Level       `json:"level,omitempty" enum:"breaking,warning,info,none" doc:"Only this level and graver ones"`
	Since    string              `json:"since,omitempty" doc:"A cursor, a time, start for the whole log, or now, which is the default"`
}

// kindsUnder lists the kinds of record that can lie at or below one of each kind. Anything can lie below a mere beginning.
var kindsUnder = map[catalog.Kind][]catalog.Kind{
	"": {catalog.KindMember, catalog.KindSubsystem, catalog.KindService, catalog.KindServer, catalog.KindOrganization},

	catalog.KindMember:       {catalog.KindMember, catalog.KindSubsystem, catalog.KindService, catalog.KindServer},
	catalog.KindSubsystem:    {catalog.KindSubsystem, catalog.KindService},
	catalog.KindService:      {catalog.KindService},
	catalog.KindServer:       {catalog.KindServer},
	catalog.KindOrganization: {catalog.KindOrganization},
}

// ParseFormat reads the format of a webhook in any letter case. Empty text stays empty, and stands for JSON.
func ParseFormat(text webhookstate.Format) (webhookstate.Format, error) {
	format := webhookstate.Format(strings.ToLower(strings.TrimSpace(string(text))))
	if format != "" && format != webhookstate.JSON && format != webhookstate.Text {
		return "", errors.New("want json or text")
	}
	return format, nil
}

// hookOf checks a request, and gives the webhook that it asks for.
func (s *Service) hookOf(ctx context.Context, r Request) (h webhookstate.Hook, err error) {
	h = New(s.store.Now())
	h.URL = strings.TrimSpace(r.URL)
	h.Name = strings.TrimSpace(r.Name)
	if err := s.CheckURL(h.URL); err != nil {
		return h, delivery.Refuse("url", err)
	}
	if err := delivery.CheckName(h.Name); err != nil {
		return h, err
	}
	h.Format, err = ParseFormat(r.Format)
	if err != nil {
		return h, delivery.Refuse("format", err)
	}
	h.Filter, err = filterOf(r)
	if err != nil {
		return h, err
	}
	for _, root := range h.Filter.Under {
		if err := delivery.CheckCanMatch(ctx, s.store, "under", root); err != nil {
			return h, err
		}
	}
	if err := s.store.CheckUsedBy(ctx, h.Filter.UsedBy); err != nil {
		return h, err
	}
	h.Cursor, err = s.start(ctx, cmp.Or(r.Since, "now"))
	return h, err
}

func filterOf(r Request) (filter queries.Filter, err error) {
	filter = queries.Filter{Kind: r.Kind, Breaking: r.Breaking}
	if r.Kind != "" && !slices.Contains(kindsUnder[""], r.Kind) {
		return filter, delivery.Refuse("kind", errors.New("want member, subsystem, service, server or organization"))
	}
	filter.Level, err = catalog.ParseLevel(string(r.Level))
	if err != nil {
		return filter, delivery.Refuse("level", err)
	}
	filter.Under, err = queries.ParseIDs([]string{strings.TrimSpace(r.Under)})
	if err != nil {
		return filter, delivery.Refuse("under", err)
	}
	filter.UsedBy, err = queries.ParseConsumers([]string{strings.TrimSpace(r.UsedBy)})
	if err != nil {
		return filter, delivery.Refuse("used_by", err)
	}
	return filter, checkKinds(filter)
}

// checkKinds refuses a filter whose parts leave no kind of record between them.
func checkKinds(filter queries.Filter) error {
	kind := filter.Kind
	onlyServices := filter.Breaking || filter.Level.AtLeast(catalog.LevelWarning) || len(filter.UsedBy) > 0 && len(filter.Under) == 0
	if onlyServices && kind != "" && kind != catalog.KindService {
		return delivery.Refuse("kind", fmt.Errorf("%s can never match, since only services break or are called: leave it out", kind))
	}
	if onlyServices {
		kind = catalog.KindService
	}
	for _, root := range filter.Under {
		if kind != "" && !slices.Contains(kindsUnder[root.Kind()], kind) {
			return delivery.Refuse("under", fmt.Errorf("%s can never match, since no %s lies under a %s", root, kind, root.Kind()))
		}
	}
	return nil
}
