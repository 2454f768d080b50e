package main

import (
	"context"
	"errors"
	"os/user"

	"github.com/xrcat/xrcat/internal/model/access"
	"github.com/xrcat/xrcat/internal/model/errkind"
	"github.com/xrcat/xrcat/internal/service/manage"
	"github.com/xrcat/xrcat/persistence"
)

// withStore opens an existing database for the length of a command. An order that is refused as invalid is a wrong call.
func (f databaseFlag) withStore(a *app, do func(*persistence.Store) error) error {
	store, err := f.openExisting(a)
	if err != nil {
		return err
	}
	defer store.Close()
	err = do(store)
	if errors.Is(err, errkind.ErrInvalid) {
		return wrongCall(err)
	}
	return err
}

// withDesk is withStore for a command that gives orders. The audit log names the command and the system's user.
func (f databaseFlag) withDesk(a *app, command string, do func(context.Context, *manage.Desk) error) error {
	origin := access.Origin{From: "command", What: "xrcat " + command}
	account, err := user.Current()
	if err == nil {
		origin.User = account.Username
	}
	return f.withStore(a, func(store *persistence.Store) error {
		return do(access.Through(a.ctx, origin), &manage.Desk{Store: store})
	})
}
