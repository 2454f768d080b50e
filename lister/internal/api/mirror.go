package api

func (a *api) mountMirror() {}
