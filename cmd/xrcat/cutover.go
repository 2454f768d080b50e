package main

import "github.com/xrcat/xrcat/lister"

type cutoverCommands struct{}

type cutoverFlags struct{}

func (cutoverFlags) apply(*lister.Config) error { return nil }
