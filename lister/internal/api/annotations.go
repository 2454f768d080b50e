package api

func (a *api) mountAnnotations() {}
