package legacy

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/lister/internal/legacy/wire"
	"github.com/xrcat/xrcat/lister/internal/web"
)

const adapterType = "application/json; charset=utf-8"

type adapterFault struct{ Code, String, Actor, Detail string }

func (f *face) mountAdapter() {
	refuse := func(w http.ResponseWriter, _ *http.Request, status int, _ string) { f.adapterError(w, status) }
	unknown := func(w http.ResponseWriter, _ *http.Request) { f.adapterError(w, http.StatusNotFound) }
	for _, base := range []string{"GET /Consumer/", "GET /rest-adapter-service/Consumer/"} {
		for _, op := range operations {
			f.handle(base+op.Name, op.scope, op.cost, refuse, func(w http.ResponseWriter, r *http.Request) { f.adapt(w, r, op) })
		}
		f.handle(base, access.Catalog, web.Direct, refuse, unknown)
	}
}

// adapt answers a call under /Consumer. A fault gets status 200 and a failure 500, because CKAN skips one service for
// the first, and repeats the work after the second.
func (f *face) adapt(w http.ResponseWriter, r *http.Request, op operation) {
	params := map[string]string{}
	for name, values := range r.URL.Query() {
		params[name] = storable(values[len(values)-1])
	}
	reply, err := op.answer(call{face: f, ctx: r.Context(), adapter: true}, params)
	if err == nil {
		err = f.send(w, r, adapterType, func(out *wire.Writer) error { return out.Adapter(reply) })
	}
	if text, foreseen := errors.AsType[fault](err); foreseen {
		f.refuse(w, adapterType, http.StatusOK, struct{ Error adapterFault }{adapterFault{Code: wire.FaultCode, String: string(text)}})
	} else if err != nil {
		f.logFailure(r, err)
		f.adapterError(w, http.StatusInternalServerError)
	}
}

func (f *face) adapterError(w http.ResponseWriter, status int) {
	f.refuse(w, adapterType, status, struct{ Error string }{fmt.Sprint(status, " ", http.StatusText(status))})
}
