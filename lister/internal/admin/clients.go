package admin

func (a admin) mountClients() {}
