package api

func (a *api) mountOverview() {}
