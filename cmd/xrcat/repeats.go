package main

import (
	"fmt"

	"github.com/alecthomas/kong"
)

// repeatHints names the flag that people want when they repeat another.
var repeatHints = map[string]string{"server": "; to name a second Security Server, use --fallback-server"}

// warnOfRepeats tells of each flag that takes one value and was given several. The last one counts, as it always has.
// The values are not shown, since one may be a secret.
func (a *app) warnOfRepeats(command *kong.Context) {
	given := map[*kong.Flag]int{}
	for _, element := range command.Path {
		flag := element.Flag
		if flag == nil || element.Resolved || flag.IsCumulative() || flag.IsBool() {
			continue
		}
		given[flag]++
		if given[flag] == 2 {
			a.log.Warn(fmt.Sprintf("--%s is given more than once, and only the last one is used%s", flag.Name, repeatHints[flag.Name]))
		}
	}
}
