package main

import "github.com/xrcat/xrcat/lister"

type overviewFlags struct{}

func (overviewFlags) apply(*lister.Config) error { return nil }
