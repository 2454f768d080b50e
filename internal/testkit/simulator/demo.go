package simulator

import (
	"slices"
	"strings"

	"github.com/xrcat/xrcat/catalog"
)

// A DemoServer serves the invented instance DEMO, and changes it step by step.
type DemoServer struct {
	*Server
	// Client is the subsystem to collect as.
	Client catalog.ID

	script []*toggle
	steps  int
}

// A toggle is a change that is made and unmade by turns, which keeps the ecosystem bounded.
type toggle struct {
	made, unmade string
	set          func(on bool)
	on           bool
}

// Demo makes the demo's server: forty organisations that offer about two hundred services.
func Demo() *DemoServer {
	e := demoEcosystem()
	w := playwright{e}
	d := &DemoServer{Server: New(e), Client: catalog.ID(w.id("Northland Digital Office/catalog"))}

	outage := &toggle{made: "the server maritime-1 goes down", unmade: "the server maritime-1 is back", set: func(on bool) {
		if d.rules = nil; on {
			d.rules = []*Rule{{Fault: Down, Server: "maritime-1"}}
		}
	}}
	withdrawn := w.remove("Kaamos Transport Agency/vehicles/getKeeperHistory:v1")
	departed := w.remove("Gintaro Kopų Bankas UAB")
	d.script = []*toggle{
		w.input("Northland Survey Authority/land-register/getParcel:v2", Field{Name: "purposeOfUse", Required: true, Documentation: "Why the owners' details are needed."}),
		w.add("Tunturi Weather Institute/observations/warnings"),
		w.output("Northland Survey Authority/land-register/parcels", Field{Name: "totalCount", Type: "int"}),
		w.rename("Fyrskärs Sparbank Ab", "Fyrskär Bank Abp"),
		outage,
		w.input("Pohjolan väestökeskus/population/getPerson:v3", Field{Name: "language", Documentation: "Language of names and addresses."}),
		withdrawn,
		w.add("Havsörn Försäkring Ab/claims"),
		w.input("Northland Revenue Board/incomes/incomes", Field{Name: "payrollPeriod", Type: "date", Required: true}),
		outage,
		w.add("Viimavirta Verkko Oy"),
		withdrawn,
		w.output("Põhjaranna Kinnistuamet/kinnistusraamat/kinnistuDetailandmed:v1", Field{Name: "maksustamishind", Type: "decimal"}),
		departed,
		w.retype("Northland Board of Studies/study-records/getCredits:v1", "decimal"),
		w.move("Northland Courts Service/insolvency", "state-cloud-2"),
		w.add("Northland Enterprise Registry/companies/getBeneficialOwners:v1"),
		w.input("Kuusiniemen kaupunki/feedback/feedback", Field{Name: "photoUrl"}),
		departed,
		w.rename("Hallavaaran kunta", "Hallavaaran kaupunki"),
		w.remove("Northland Survey Authority/land-register/getParcel:v1"),
	}
	d.index()
	return d
}

// Step makes the next change and says what it was. The first breaks one operation of a shared
// WSDL. When the script ends it starts again, undoing what it did.
func (d *DemoServer) Step() (what string) {
	d.Edit(func(*Ecosystem) {
		t := d.script[d.steps%len(d.script)]
		d.steps++
		t.on = !t.on
		t.set(t.on)
		if what = t.unmade; t.on {
			what = t.made
		}
	})
	return what
}

// Period is the number of steps after which the ecosystem is as it began.
func (d *DemoServer) Period() int { return 2 * len(d.script) }

// A playwright writes toggles. Its paths start with a member's name in place of its identifier.
type playwright struct{ *Ecosystem }

func (w playwright) id(path string) string {
	name, _, _ := strings.Cut(path, "/")
	member := find(w.Members, func(m *Member) bool { return m.Name == name })
	return string(member.id(w.Instance).ID()) + path[len(name):]
}

func (w playwright) remove(path string) *toggle {
	id := w.id(path)
	return &toggle{made: path + " is removed", unmade: path + " is back", set: func(on bool) {
		if on {
			w.Remove(id)
		} else {
			w.Restore(id)
		}
	}}
}

// add takes out what the tables built before anyone has looked, so that it can arrive later.
func (w playwright) add(path string) *toggle {
	removal := w.remove(path)
	removal.set(true)
	return &toggle{made: path + " is added", unmade: removal.made, set: func(on bool) { removal.set(!on) }}
}

func (w playwright) rename(name, other string) *toggle {
	member := w.Member(w.id(name))
	return &toggle{made: name + " becomes " + other, unmade: other + " becomes " + name, set: func(bool) {
		member.Name, other = other, member.Name
	}}
}

func (w playwright) move(path, server string) *toggle {
	subsystem := w.Subsystem(w.id(path))
	return &toggle{made: path + " moves to " + server, unmade: path + " moves back", set: func(bool) {
		subsystem.Servers[0], server = server, subsystem.Servers[0]
	}}
}

// edit changes an operation, and puts the old one back the next time.
func (w playwright) edit(path, what string, change func(*Operation)) *toggle {
	id := w.id(path)
	var original Operation
	return &toggle{made: path + " " + what, unmade: path + " is rolled back", set: func(on bool) {
		w.revise(id, func(op *Operation) {
			if !on {
				*op = original
				return
			}
			original = *op
			op.Input, op.Output = slices.Clone(op.Input), slices.Clone(op.Output)
			change(op)
		})
	}}
}

func (w playwright) input(path string, field Field) *toggle {
	verb := "accepts "
	if field.Required {
		verb = "now requires "
	}
	return w.edit(path, verb+field.Name, func(op *Operation) { op.Input = append(op.Input, field) })
}

func (w playwright) output(path string, field Field) *toggle {
	return w.edit(path, "also returns "+field.Name, func(op *Operation) { op.Output = append(op.Output, field) })
}

func (w playwright) retype(path, kind string) *toggle {
	return w.edit(path, "now returns a "+kind, func(op *Operation) { op.Output[0].Type = kind })
}
