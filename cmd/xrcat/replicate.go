package main

import "errors"

type replicateCmd struct{}

func (c *replicateCmd) Run(*app) error { return errors.ErrUnsupported }
