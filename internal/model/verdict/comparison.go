package verdict

import "github.com/xrcat/xrcat/catalog"

// A Pair names two versions of a description, each with its imports, as [catalog.Service.Contract] does.
type Pair struct{ Old, New catalog.Digest }

// PairOf gives the pair of two states of a service.
func PairOf(old, changed catalog.Service) Pair {
	return Pair{Old: old.Contract(), New: changed.Contract()}
}

// A Comparison is the findings between two versions of a description, for all the services that share it.
// It is made once, and then stored.
type Comparison struct {
	Pair
	Findings Findings
	// Provisional says that a version could not be read, which another process or setting may manage. It is not stored.
	Provisional bool
}

// A Transition is two states of a service. Seq is the entry of the log that leads from one to the other, if there is one.
type Transition struct {
	Seq      int64
	Old, New catalog.Record
}
