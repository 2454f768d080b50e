package main

import "github.com/xrcat/xrcat/lister"

type feedsFlags struct{}

func (feedsFlags) apply(*lister.Config) error { return nil }
