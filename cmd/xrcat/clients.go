package main

import "errors"

type clientsCmd struct{}

func (c *clientsCmd) Run(*app) error { return errors.ErrUnsupported }
