package api

func (a *api) mountRedactions() {}
