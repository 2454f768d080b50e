package simulator

import (
	"bytes"
	"context"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
)

const getWSDL = `<s:Envelope xmlns:s="` + soapNS + `" xmlns:x="` + xroadNS + `" xmlns:i="` + identifierNS + `"><s:Header>
<x:client i:objectType="MEMBER"><i:xRoadInstance>ZZ</i:xRoadInstance><i:memberClass>GOV</i:memberClass><i:memberCode>9</i:memberCode></x:client>
<x:service i:objectType="SERVICE"><i:xRoadInstance>ZZ</i:xRoadInstance><i:memberClass>GOV</i:memberClass><i:memberCode>1</i:memberCode>
<i:subsystemCode>land</i:subsystemCode><i:serviceCode>getWsdl</i:serviceCode></x:service>
<x:id>1</x:id><x:protocolVersion>4.0</x:protocolVersion></s:Header>
<s:Body><x:getWsdl><x:serviceCode>getParcel</x:serviceCode><x:serviceVersion>v1</x:serviceVersion></x:getWsdl></s:Body></s:Envelope>`

type rig struct {
	*Server
	land *Subsystem
	url  string
}

func newRig(t *testing.T) rig {
	e := Build("ZZ/GOV/1/land/getParcel:v1")
	s := New(e)
	web := httptest.NewServer(s)
	t.Cleanup(web.Close)
	return rig{s, e.Subsystem("ZZ/GOV/1/land"), web.URL}
}

// call posts the envelope, or asks for the REST listing if there is none. A broken exchange has status 0.
func (r rig) call(ctx context.Context, envelope, server string) reply {
	req := must(http.NewRequestWithContext(ctx, http.MethodGet, r.url+"/r1/ZZ/GOV/1/land/listMethods", nil))
	if envelope != "" {
		req = must(http.NewRequestWithContext(ctx, http.MethodPost, r.url, strings.NewReader(envelope)))
		req.Header.Set("Content-Type", "text/xml")
	}
	req.Header.Set("X-Road-Client", "ZZ/GOV/9")
	req.Header.Set("X-Road-Security-Server", server)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return reply{}
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, 1<<17))
	if err != nil {
		return reply{}
	}
	return reply{res.StatusCode, res.Header, body}
}

func (r rig) await(condition func(Stats) bool) {
	for !condition(r.Stats()) {
		time.Sleep(time.Millisecond)
	}
}

func TestAWSDLIsTheSecondPart(t *testing.T) {
	r := newRig(t)
	got := r.call(t.Context(), getWSDL, "")
	_, params, _ := mime.ParseMediaType(got.header.Get("Content-Type"))
	parts := multipart.NewReader(bytes.NewReader(got.body), params["boundary"])
	must(parts.NextPart())
	if body := must(io.ReadAll(must(parts.NextPart()))); !bytes.Equal(body, r.land.Services[0].Description) {
		t.Errorf("second part = %s", body)
	}
}

func TestMalformedRequestsAreRefusedAndCounted(t *testing.T) {
	r := newRig(t)
	for _, edit := range [][2]string{
		{"i:objectType", "objectType"}, {">4.0<", ">3.1<"}, {"<x:id>1</x:id>", ""}, {">v1<", "><"},
		{"x:serviceCode", "i:serviceCode"}, {"x:getWsdl", "x:other"}, {"</s:Envelope>", ""},
	} {
		r.ResetStats()
		got := r.call(t.Context(), strings.ReplaceAll(getWSDL, edit[0], edit[1]), "")
		if !bytes.Contains(got.body, []byte("<faultcode>")) || r.Stats().Malformed != 1 {
			t.Errorf("%q: stats %+v, reply %s", edit, r.Stats(), got.body)
		}
	}
}

func TestEveryFaultSpoilsOneCallAndPasses(t *testing.T) {
	r := newRig(t)
	good := func(got reply) bool { return got.status == http.StatusOK && string(got.body) == `{"service":[]}` }
	for _, fault := range Faults {
		r.ResetStats()
		r.Fail(Rule{Fault: fault, Call: catalog.ListREST, Under: "ZZ/GOV/1", Times: 1})
		ctx, hangUp := context.WithCancel(t.Context())
		if fault == Hang || fault == Stall {
			go func() {
				r.await(func(s Stats) bool { return s.Hung == 1 })
				hangUp()
			}()
		}
		// Go's client asks again by itself when a connection that it reused is closed.
		http.DefaultClient.CloseIdleConnections()
		if good(r.call(ctx, "", "")) || !good(r.call(t.Context(), "", "")) {
			t.Errorf("%s: want a bad answer and then a good one", fault)
		}
		hangUp()
		r.await(func(s Stats) bool { return s.InFlight == 0 })
	}
}

func TestAFaultIsSpelledByTheServerThatRaisesIt(t *testing.T) {
	for _, c := range []struct {
		ours, theirs string
		fault        Fault
		status       int
		code         string
	}{
		{"7.7", "7.8", Down, 500, "Server.ClientProxy.NetworkError"},
		{"7.8", "7.7", IOError, 500, "server.clientproxy.io_error"},
		{"7.7", "7.8", CannotSign, 400, "server.serverproxy.service_failed.cannot_create_signature"},
	} {
		r := newRig(t)
		r.SetRelease(c.ours)
		r.Edit(func(*Ecosystem) { r.land.Release = c.theirs })
		r.Fail(Rule{Fault: c.fault})
		if got := r.call(t.Context(), "", ""); got.status != c.status || got.header.Get("X-Road-Error") != c.code {
			t.Errorf("%+v: got %d %s", c, got.status, got.body)
		}
	}
}

func TestServersOfOneSubsystemCanDisagree(t *testing.T) {
	r := newRig(t)
	r.Edit(func(*Ecosystem) {
		r.land.Servers = []string{"a", "b"}
		r.land.On = map[string][]*Service{"b": {{Code: "tiles", Type: catalog.REST}}}
	})
	want := func(server, text string) {
		t.Helper()
		if got := r.call(t.Context(), "", server); !bytes.Contains(got.body, []byte(text)) {
			t.Errorf("via %q: got %s, want %s", server, got.body, text)
		}
	}
	want("", `"service":[]`)
	want("ZZ/GOV/1/b", "tiles")
	want("ZZ/GOV/1/c", "InvalidSecurityServer")
	r.Prefer("b")
	want("", "tiles")
	r.Fail(Rule{Fault: Down, Server: "b"})
	want("", `"service":[]`)
	want("ZZ/GOV/1/b", "NetworkError")
}

func TestAHeldCallSeesWhatHappenedMeanwhile(t *testing.T) {
	r := newRig(t)
	release := r.Hold()
	go func() {
		r.await(func(s Stats) bool { return s.Held == 1 })
		r.Edit(func(e *Ecosystem) { e.Remove("ZZ/GOV/1") })
		release()
	}()
	if got := r.call(t.Context(), "", ""); !bytes.Contains(got.body, []byte("UnknownMember")) {
		t.Errorf("got %s, want the provider gone", got.body)
	}
}
