package main

import "errors"

type diffCmd struct{}

func (c *diffCmd) Run(*app) error { return errors.ErrUnsupported }
