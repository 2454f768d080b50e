package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/runstate"
	"github.com/xrcat/xrcat/internal/publish/mail"
	"github.com/xrcat/xrcat/internal/publish/watch"
	"github.com/xrcat/xrcat/internal/testkit/apptest"
	"github.com/xrcat/xrcat/internal/testkit/simulator"
	"github.com/xrcat/xrcat/internal/testkit/smtpserver"
	"github.com/xrcat/xrcat/internal/testkit/testdb"
)

func TestWebhooksAndMailOutlastAnOutageAndAKill(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		const parcel, team = "ZZ/GOV/2/land/getParcel", "team@bank.example"
		mails, hook := smtpserver.Start(t), apptest.NewInbox(t)
		sim := simulator.New(simulator.Build(parcel))
		env := beside(t, db, sim)
		fields := []string{"first", "second", "third", "area"}
		dropField := func(n int) {
			op := simulator.Operation{Name: "getParcel"}
			for _, name := range fields[n:] {
				op.Output = append(op.Output, simulator.Field{Name: name, Required: true})
			}
			sim.Edit(func(e *simulator.Ecosystem) {
				e.Member("ZZ/GOV/2").Name = "Maa-amet <i>õ</i>"
				e.Service(parcel).Description = simulator.WSDL("urn:land", op)
			})
			if out := env.xrcat(t, "collect"); out.status != 0 {
				t.Fatalf("collect: %+v", out)
			}
		}
		dropField(0)
		lister := shell{
			"XRCAT_DB": db, "XRCAT_ADMIN_TOKEN": apptest.AdminToken, "XRCAT_LISTEN": "127.0.0.1:0", "XRCAT_WEBHOOK_ALLOW_PRIVATE": "true",
			"XRCAT_SMTP": mails.URL, "XRCAT_MAIL_FROM": "Catalogue <catalog@example.org>", "SSL_CERT_FILE": mails.Certificate,
		}
		first := lister.start(t, "serve")
		site := first.lister()
		create := func(address, webhook string) string {
			body := fmt.Sprintf(`{"ids":[%q],"email":%q,"webhook":%q}`, parcel, address, webhook)
			return "/v1/watches/" + apptest.Decode[watch.Issued](site, site.Admin("POST", "/v1/watches", body)).ID
		}
		watched, refused := create(team, hook.URL), create("nobody@bank.example", "")
		shows := func(path, text string, n int) func() bool {
			return func() bool { return strings.Count(site.Admin("GET", path, "").Body, text) == n }
		}

		mails.Down()
		hook.Down.Store(true)
		dropField(1)
		apptest.Eventually(t, "both deliveries fail", shows(watched, `"failing"`, 2))
		first.stop(os.Kill)
		dropField(2)
		second := lister.start(t, "serve")
		site = second.lister()
		mails.Up()
		hook.Down.Store(false)
		site.Admin("POST", watched+"/webhook/resume", "")
		apptest.Eventually(t, "both mails have come", func() bool { return len(mails.Mails(team)) == 2 })
		apptest.Eventually(t, "the other address is refused", shows(refused, "550 ", 1))
		dropField(3)
		apptest.Eventually(t, "a refused address holds up no other", func() bool { return len(mails.Mails(team)) == 3 })

		bodies := hook.Await(3)
		for i, mail := range mails.Mails(team) {
			field := "getParcelResponse/" + fields[i]
			if !strings.Contains(bodies[i], field) || !strings.Contains(mail.Text, field) || !strings.Contains(mail.HTML, field) {
				t.Errorf("delivery %d does not name %s:\n%s\n%s", i, field, bodies[i], mail.Text)
			}
			oneClick := regexp.MustCompile(`^<http://127\.0\.0\.1:\d+/mail/unsubscribe/\S+>$`).MatchString(mail.Header.Get("List-Unsubscribe"))
			if !oneClick || mail.Header.Get("List-Unsubscribe-Post") != "List-Unsubscribe=One-Click" || mail.Subject != "Breaking change in "+parcel {
				t.Errorf("headers = %v", mail.Header)
			}
			if !strings.Contains(mail.Text, "Maa-amet <i>õ</i>") || strings.Contains(mail.HTML, "<i>") {
				t.Errorf("the member's name is not text:\n%s\n%s", mail.Text, mail.HTML)
			}
		}
		log := first.output.String() + second.output.String()
		if len(bodies) != 3 || strings.Contains(log, smtpserver.Password) || strings.Contains(log, "bank.example") {
			t.Errorf("%d deliveries, and the log:\n%s", len(bodies), log)
		}
	})
}

func TestWrongMailSettingsAreNamed(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"--mail-from":  {"--smtp", "smtp://127.0.0.1"},
		"needs --smtp": {"--mail-from", "a@example.org"},
		"--smtp: want": {"--smtp", "http://user:hush@127.0.0.1", "--mail-from", "a@example.org"},
		"TEST=PROD":    {"--preview", "ZZ"},
		"both ways":    {"--preview", "YY=ZZ", "--preview", "ZZ=YY"},
	} {
		out := shell{}.xrcat(t, append([]string{"serve"}, args...)...)
		if out.status == 0 || !strings.Contains(out.stderr, want) || strings.Contains(out.stderr, "hush") {
			t.Errorf("%v: %+v", args, out)
		}
	}
}

func TestARecheckTellsAClientOfABreakAndAsksNobodyElse(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db string) {
		const land, team = "ZZ/GOV/2/land", "team@bank.example"
		mails, hook := smtpserver.Start(t), apptest.NewInbox(t)
		sim := simulator.New(simulator.Build(land+"/getParcel", land+"/getOwner", "ZZ/GOV/3/tax/getRate"))
		publish := func(parcelField, ownerField string) {
			wsdl := simulator.WSDL("urn:land",
				simulator.Operation{Name: "getParcel", Output: []simulator.Field{{Name: parcelField, Required: true}}},
				simulator.Operation{Name: "getOwner", Output: []simulator.Field{{Name: ownerField, Required: true}}})
			sim.Edit(func(e *simulator.Ecosystem) {
				e.Service(land + "/getParcel").Description = wsdl
				e.Service(land + "/getOwner").Description = wsdl
			})
		}
		publish("area", "name")
		env := beside(t, db, sim)
		env.xrcat(t, "collect")
		env.xrcat(t, "clients", "add", "bank")
		env.xrcat(t, "clients", "agree", "bank", "catalog", "descriptions", "watch")
		token := strings.TrimSpace(env.xrcat(t, "clients", "token", "bank").stdout)
		env["SSL_CERT_FILE"] = mails.Certificate
		site := env.start(t, "serve", "--listen", "127.0.0.1:0", "--schedule", "off", "--recheck", "1s", "--webhook-allow-private",
			"--smtp", mails.URL, "--mail-from", "catalog@example.org").lister()
		sim.Fail(simulator.Rule{Fault: simulator.Down, Under: "ZZ/GOV/3"}) // so that a call to it would leave a failure

		body := fmt.Sprintf(`{"ids":[%q],"email":%q,"webhook":%q}`, land+"/getParcel", team, hook.URL)
		if made := site.Do("POST", "/v1/watches", body, "Authorization", "Bearer "+token, "Content-Type", "application/json"); made.Status != http.StatusCreated {
			t.Fatalf("%d %s", made.Status, made.Body)
		}
		apptest.Eventually(t, "a mail asks to confirm", func() bool { return len(mails.Mails(team)) == 1 })
		site.Do("POST", regexp.MustCompile(mail.ConfirmPath+`\S+`).FindString(mails.Mails(team)[0].Text), "")

		publish("area", "fullName")
		apptest.Eventually(t, "the neighbour's break is logged", func() bool {
			return strings.Contains(site.As(token, "/v1/changes?level=breaking").Body, "getOwner")
		})
		publish("hectares", "fullName")
		apptest.Eventually(t, "the mail has come", func() bool { return len(mails.Mails(team)) == 2 })
		told := append(hook.Await(1), mails.Mails(team)[1].Text)
		for _, text := range told {
			if !strings.Contains(text, "getParcelResponse/area") || strings.Contains(text, "getOwner") {
				t.Errorf("want the watched service's field, and nothing of its neighbour:\n%s", text)
			}
		}
		var status runstate.Freshness
		site.Must(json.Unmarshal([]byte(env.xrcat(t, "status", "--json").stdout), &status))
		if len(told) != 2 || status.Failures != 0 || status.LastRun.Trigger != runstate.Command || status.LastRecheck == nil {
			t.Errorf("%d messages, and the status %+v", len(told), status)
		}
	})
}
