package main

import "github.com/xrcat/xrcat/lister"

type legacyFlags struct {
	SharedParams string `group:"Serving" placeholder:"FILE" help:"A shared-params.xml for X-Road Catalog's server lists, in place of the collected global configuration."`
}

func (f legacyFlags) apply(config *lister.Config) error {
	config.Legacy.SharedParams = f.SharedParams
	return nil
}
