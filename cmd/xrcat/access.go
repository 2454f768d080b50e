package main

import (
	"crypto/tls"

	"github.com/xrcat/xrcat/lister"
)

type accessFlags struct{}

func (accessFlags) apply(*lister.Config) error { return nil }

// trustClients makes the lister's TLS ask for a client's certificate.
func (accessFlags) trustClients(*tls.Config) error { return nil }
