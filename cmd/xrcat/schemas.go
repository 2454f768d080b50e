package main

import (
	"fmt"
	"time"

	"github.com/xrcat/xrcat/internal/analysis/imports"
	"github.com/xrcat/xrcat/internal/source/schemas"
)

// schemasFlag says where the files that descriptions import are read.
type schemasFlag struct {
	Schemas []string `sep:"none" placeholder:"PREFIX=DIR|URL" help:"Where to read imported files whose locations begin with PREFIX. Repeatable."`
}

func (f schemasFlag) schemas(timeout time.Duration) (schemas.Map, error) {
	mapped, err := schemas.New(schemas.Config{Mappings: f.Schemas, MaxSize: imports.MaxBytes, Timeout: timeout, UserAgent: userAgent()})
	if err != nil {
		return mapped, fmt.Errorf("--schemas: %w", err)
	}
	return mapped, nil
}
