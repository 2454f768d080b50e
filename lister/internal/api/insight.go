package api

func (a *api) mountInsight() {}
