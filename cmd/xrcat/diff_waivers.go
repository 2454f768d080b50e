package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/xrcat/xrcat/cmd/xrcat/internal/settings"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

const waiverForm = `write each as [[waiver]] with rule = "…" and reason = "…", and if you like operation, path and until = 2031-04-05`

// A writtenWaiver is one [[waiver]] table of the file.
type writtenWaiver struct {
	Rule, Operation, Path, Reason string
	Until                         toml.LocalDate
}

// readWaivers reads the file of --waivers. No path gives no waivers.
func readWaivers(path string) ([]verdict.Waiver, error) {
	if path == "" {
		return nil, nil
	}
	text, err := settings.ReadText(path)
	if err != nil {
		return nil, err
	}
	var file struct{ Waiver []writtenWaiver }
	err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&file)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		return nil, fmt.Errorf("%s:%d: unknown key %q; %s", path, line, strings.Join(first.Key(), "."), waiverForm)
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		path = fmt.Sprintf("%s:%d", path, line)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", path, err, waiverForm)
	}
	waivers := make([]verdict.Waiver, len(file.Waiver))
	for i, written := range file.Waiver {
		waivers[i], err = written.waiver()
		if err != nil {
			return nil, fmt.Errorf("%s: waiver %d: %w", path, i+1, err)
		}
	}
	return waivers, nil
}

func (w writtenWaiver) waiver() (verdict.Waiver, error) {
	rule, err := ruleNamed(w.Rule)
	if err != nil {
		return verdict.Waiver{}, err
	}
	waiver := verdict.Waiver{
		Rule: rule, Operation: strings.TrimSpace(w.Operation), Path: strings.TrimSpace(w.Path), Reason: strings.TrimSpace(w.Reason),
	}
	if waiver.Reason == "" {
		return waiver, errors.New(`it has no reason: add reason = "…"`)
	}
	if w.Until != (toml.LocalDate{}) {
		waiver.Until = w.Until.String()
	}
	return waiver, nil
}
