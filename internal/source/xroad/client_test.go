package xroad

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xrcat/xrcat/catalog"
	"github.com/xrcat/xrcat/internal/model/faults"
)

func TestRequestsOnTheWire(t *testing.T) {
	seen := make(chan string, 1)
	c := serve(t, Config{Server: "/gw/", Client: catalog.SubsystemID{Member: caller.Member}}, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- strings.Join(append(r.TransferEncoding, r.Method, r.RequestURI, r.Header.Get("Content-Type"), r.Header.Get("X-Road-Client"),
			r.Header.Get("X-Road-Security-Server"), r.Header.Get("X-Road-Id"), string(body)), "|")
	})
	ctx, via := WithMessageID(t.Context(), "m-1"), catalog.ID("ZZ/GOV/0042:ss 1").Server()
	odd := catalog.ID("ZZ/GOV/../ä%2F<b/a+b&c").Service()

	_, err := c.GetOpenAPI(ctx, odd, via)
	if got, want := <-seen, "GET|/gw/r1/ZZ/GOV/%2E%2E/%C3%A4%2F%3Cb/getOpenAPI?serviceCode=a%2Bb%26c||ZZ/GOV/0001|ZZ/GOV/0042/ss%201|m-1|"; got != want {
		t.Errorf("getOpenAPI = %s, want %s", got, want)
	}
	if id := faults.FaultOf(err).MessageID; id != "m-1" {
		t.Errorf("the fault's message id = %q", id)
	}
	_, _ = c.ListClients(ctx, "A B")
	if got := <-seen; got != "GET|/gw/listClients?xRoadInstance=A+B|||||" {
		t.Errorf("listClients = %s", got)
	}
	_, _ = c.GetWSDL(ctx, odd, via)
	got := <-seen
	for _, want := range []string{
		"POST|/gw/|text/xml", `<xrd:client id:objectType="MEMBER">`, ">ä/&lt;b<", "<xrd:id>m-1<", "<id:serverCode>ss 1</id:serverCode></xrd:securityServer>",
		"<xrd:getWsdl><xrd:serviceCode>a+b&amp;c</xrd:serviceCode></xrd:getWsdl>",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("getWsdl lacks %s: %s", want, got)
		}
	}
	_, _ = c.GetWSDL(t.Context(), parcel, anyServer)
	if got := <-seen; strings.Contains(got, "securityServer") || !strings.Contains(got, "<xrd:serviceVersion>v2<") || !strings.Contains(got, "<xrd:id>") {
		t.Errorf("getWsdl = %s", got)
	}
}

func TestDescriptionsComeBackExactly(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	for _, padding := range []int{0, maxInMemory} {
		want := bom + "a: \xff\x00\r\n--cutlery\r\n" + strings.Repeat(" ", padding) + "\r\n"
		cfg := Config{MaxDescription: int64(len(want))}
		if got, err := serve(t, cfg, answering(attached(want))).GetWSDL(t.Context(), parcel, anyServer); string(got) != want {
			t.Errorf("WSDL of %d bytes, want %d; %v", len(got), len(want), err)
		}
		if got, err := serve(t, cfg, answering(want)).GetOpenAPI(t.Context(), parcel, anyServer); string(got) != want {
			t.Errorf("OpenAPI of %d bytes, want %d; %v", len(got), len(want), err)
		}
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("temporary files left: %v", left)
	}
}

func TestOtherRepliesAreNeverAnEmptyList(t *testing.T) {
	for _, body := range []string{"", " \n", "<html><body>Down<br></body></html>", soapReply(""), `{"status":"down"}`, `{"service":null,"member":null}`, "[]", "Pardon"} {
		c := serve(t, Config{}, answering(body))
		for _, call := range allCalls {
			if call != catalog.GetOpenAPI || strings.TrimSpace(body) == "" || body[0] == '<' {
				wantFault(t, string(call)+" "+body, ask(t.Context(), c, call), faults.Transient, faults.InvalidReply)
			}
		}
	}
}

func TestNoBeginningOfAReplyPassesForTheWhole(t *testing.T) {
	for _, sample := range samples {
		if err := sample.parse(replyOf(sample.body)); err != nil {
			t.Errorf("%s: %v", sample.call, err)
		}
		for size := range len(sample.body) {
			if sample.parse(replyOf(sample.body[:size])) == nil {
				t.Errorf("%s accepts %q", sample.call, sample.body[:size])
			}
		}
	}
	c := serve(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "openapi: 3.0.0\n")
	})
	wantFault(t, "short body", ask(t.Context(), c, catalog.GetOpenAPI), faults.Transient, faults.InvalidReply)
}

func TestLimitsNameTheirSetting(t *testing.T) {
	refuses := func(c *Client, call catalog.Call, words string) {
		t.Helper()
		if fault := wantFault(t, call, ask(t.Context(), c, call), faults.Permanent, faults.InvalidReply); !strings.Contains(fault.Cause, words) {
			t.Errorf("%s: cause %q lacks %q", call, fault.Cause, words)
		}
	}
	endless := serve(t, Config{MaxDescription: 1000, MaxList: maxInMemory + 1000}, func(w http.ResponseWriter, _ *http.Request) {
		for block := make([]byte, 1<<16); errOf(w.Write(block)) == nil; {
			continue
		}
	})
	for _, call := range allCalls {
		refuses(endless, call, map[bool]string{true: "--max-list", false: "--max-description"}[isLocal(call)])
	}
	refuses(serve(t, Config{MaxDescription: 3}, answering(attached("four"))), catalog.GetWSDL, "--max-description")
	half := paramsXML + strings.Repeat(" ", 30_000)
	refuses(serve(t, Config{MaxList: 50_000}, answering(zipped(half, half))), catalog.GlobalConf, "--max-list")
	for _, sample := range samples[:5] {
		refuses(serve(t, Config{MaxDepth: 2}, answering(sample.body)), sample.call, "--max-depth")
	}
	refuses(serve(t, Config{}, answering(`{"x":"`+strings.Repeat("x", 3*maxValue))), catalog.ListREST, "single entry")
}

func TestWhiteSpaceIsNotBuffered(t *testing.T) {
	body := strings.Replace(clientsXML, "<x:member>", strings.Repeat(" ", maxValue+1<<16)+"<x:member>", 1)
	if list, err := parseClients(replyOf(body), ""); len(list.Records) != 2 {
		t.Errorf("list = %v, %v", list, err)
	}
}

func TestSilenceTimesOutAndCancellingDoesNot(t *testing.T) {
	for _, start := range []string{"", `{"service":[`} {
		ctx, cancel := context.WithCancel(t.Context())
		stall := func(then func()) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				if start != "" {
					_, _ = io.WriteString(w, start)
					w.(http.Flusher).Flush()
				}
				then()
				<-r.Context().Done()
			}
		}
		wantFault(t, start, ask(ctx, serve(t, Config{Timeout: 50 * time.Millisecond}, stall(func() {})), catalog.ListREST), faults.Transient, faults.TimedOut)
		if err := ask(ctx, serve(t, Config{}, stall(cancel)), catalog.ListREST); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled call: %v", err)
		}
	}
}

func TestEachCallIsSentOnceOnAKeptConnection(t *testing.T) {
	var calls atomic.Int32
	peers := make(chan string, 10)
	c := serve(t, Config{}, func(w http.ResponseWriter, r *http.Request) {
		peers <- r.RemoteAddr
		switch calls.Add(1) {
		case 1:
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		case 2:
			panic(http.ErrAbortHandler)
		}
	})
	wantFault(t, "redirect", ask(t.Context(), c, catalog.ListREST), faults.Transient, faults.InvalidReply)
	wantFault(t, "reset", ask(t.Context(), c, catalog.ListREST), faults.Transient, "")
	if first, second := <-peers, <-peers; calls.Load() != 2 || first != second {
		t.Errorf("%d calls from %s and %s, want 2 on one connection", calls.Load(), first, second)
	}
}

func BenchmarkListSOAP(b *testing.B) {
	c := serve(b, Config{}, answering(soapList(soapService("a", "")+soapService("b", "")+soapService("c", ""))))
	b.ReportAllocs()
	for b.Loop() {
		if err := ask(b.Context(), c, catalog.ListSOAP); err != nil {
			b.Fatal(err)
		}
	}
}
