package portal

import (
	"context"

	"github.com/xrcat/xrcat/internal/model/errkind"
)

// siteName is what the operator calls the portal, in the visitor's language.
func (v *visit) siteName() string {
	name, named := v.look.Names.Best(v.Code())
	if !named {
		return "xrcat"
	}
	return name.Value
}

// statementLink is the address of the accessibility statement. It is empty if the operator has given none.
func (v *visit) statementLink() string {
	statement, given := v.look.Statements.Best(v.Code())
	if given && statement.Value.URL == "" {
		return v.to("/accessibility")
	}
	return statement.Value.URL
}

func (p *portal) accessibility(_ context.Context, v *visit) (screen, error) {
	statement, given := p.look.Statements.Best(v.Code())
	if !given {
		return screen{}, errkind.New(errkind.ErrNotFound, "there is no accessibility statement: the operator gives one with --accessibility-statement")
	}
	if statement.Value.URL != "" {
		return v.redirect(statement.Value.URL)
	}
	return screen{title: v.T("nav.accessibility"), body: statementPage(statement.Value, statement.Language)}, nil
}
