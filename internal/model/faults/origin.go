package faults

import "strings"

// FromProvider reports whether the provider's Security Server raised the fault, which proves that ours relayed the call.
func (f *Fault) FromProvider() bool { return strings.Contains(strings.ToLower(f.Code), "serverproxy.") }

// MayBeOurs reports whether a fault that looks like a provider's silence could as well come from a failure of our own
// Security Server. Only other calls can tell.
func (f *Fault) MayBeOurs() bool {
	return f.Silences() && !f.FromProvider() && f.Blame != BlameUs
}

// Busy reports whether our own server asked us to come back later. f may be nil.
func (f *Fault) Busy() bool { return f != nil && f.Reason == Busy }

// NothingRelayed is the fault of our own Security Server when it answers by itself, but no provider answers through it.
// example is what one of the calls met.
func NothingRelayed(example *Fault) *Fault {
	return &Fault{
		Class: Ours, Blame: BlameUs, Reason: Setup, Code: example.Code, Detail: example.Detail, MessageID: example.MessageID,
		Cause:  "no provider answered through our Security Server, though it answers by itself",
		Remedy: "Check its proxy log and its signer, and that it may open connections to other servers on ports 5500 and 5577.",
	}
}
