package admin

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/xrcat/xrcat/internal/service/manage"
)

// numbers is a body of numbers by name, each as it was written.
type numbers map[string]json.RawMessage

// Schema leaves the values to manage.ParseTuning, whose refusals give the remedy.
func (numbers) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type: huma.TypeObject, AdditionalProperties: true, Examples: []any{map[string]int{"list-methods": 24, "max-calls": 32}},
		Description: "Workers by the pool's name, and the limits max-calls and max-rate. Each is a number",
	}
}

func (a admin) mountPools() {
	const path = "/admin/pools"
	order(a, "get-pools", http.MethodGet, path, http.StatusOK, "Show each pool's size, load and latency",
		func(ctx context.Context, _ *struct{}) (manage.PoolReport, error) { return a.Desk.Report(ctx) })
	order(a, "tune-pools", http.MethodPatch, path, http.StatusOK, "Resize pools and set limits, at once", a.tune)
	order(a, "reset-pools", http.MethodDelete, path, http.StatusOK, "Go back to the sizes and limits of the settings",
		func(ctx context.Context, _ *struct{}) (manage.PoolReport, error) {
			if err := a.Desk.Untune(ctx); err != nil {
				return manage.PoolReport{}, err
			}
			return a.Desk.Report(ctx)
		})
	order(a, "get-advice", http.MethodGet, "/admin/advice", http.StatusOK, "Say what held the last run up, and which sizes would help",
		func(ctx context.Context, _ *struct{}) (manage.Advice, error) { return a.Desk.Advice(ctx) })
}

func (a admin) tune(ctx context.Context, in *struct{ Body numbers }) (manage.PoolReport, error) {
	values := map[string]string{}
	for name, value := range in.Body {
		values[name] = string(value)
	}
	tuning, err := manage.ParseTuning(values)
	if err == nil {
		err = a.Desk.Tune(ctx, tuning)
	}
	if err != nil {
		return manage.PoolReport{}, err
	}
	return a.Desk.Report(ctx)
}
