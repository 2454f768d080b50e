package scalar

// Wording says what a change does, in words that can follow the name of a field.
// Where it can speak of only one of them, it speaks of the lost values if lost is set, and else of the gained ones.
func (c Change) Wording(old, changed []*Type, lost bool) string {
	evidence, verb := c.Gained, "can now also be "
	if lost {
		evidence, verb = c.Lost, "can no longer be "
	}
	switch {
	case c.Lost.Values != nil && c.Gained.Values != nil:
		return "can no longer be " + Quote(c.Lost.Values) + ", and can now be " + Quote(c.Gained.Values)
	case evidence.Values != nil:
		return verb + Quote(evidence.Values)
	case c.Aspect == Builtin, c.Aspect == Format, c.Aspect == Alternatives && Names(old) != Names(changed):
		return "was of the type " + Names(old) + " and is now " + Names(changed)
	case c.Aspect == Alternatives && evidence.Example != nil:
		return verb + Quote([]string{*evidence.Example}) + ", for instance"
	case c.Old == nil && c.New == nil:
		return "has other alternatives in its type"
	case c.Old == nil:
		return "must now " + c.New.Demand(changed[0])
	case c.New == nil:
		return "no longer has to " + c.Old.Demand(old[0])
	}
	return "had to " + c.Old.Demand(old[0]) + " and must now " + c.New.Demand(changed[0])
}
