package main

import "github.com/xrcat/xrcat/lister"

type legacyFlags struct{}

func (legacyFlags) apply(*lister.Config) error { return nil }
