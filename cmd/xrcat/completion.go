package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/xrcat/xrcat/internal/model/runstate"
)

// completionScripts ask the binary at every Tab, so they stay right after an upgrade. If it offers nothing, they
// complete file names.
var completionScripts = map[string]string{
	"bash": `_xrcat() {
	mapfile -t COMPREPLY < <("$1" completion bash -- "${COMP_WORDS[@]:0:COMP_CWORD}" "$2" 2>/dev/null)
	if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace; fi
}
complete -o default -F _xrcat xrcat
`,
	"zsh": `#compdef xrcat
_xrcat() {
	local -a offers
	offers=(${(f)"$(${words[1]} completion zsh -- "${(@)words[1,CURRENT]}" 2>/dev/null)"})
	if (( ${#offers} )); then compadd -S '' -- ${(M)offers:#*=}; compadd -- ${offers:#*=}; else _files; fi
}
if [[ $funcstack[1] == _xrcat ]]; then _xrcat "$@"; else compdef _xrcat xrcat; fi
`,
	"fish": `function __xrcat_offers
	set -l word (commandline -ct)
	xrcat completion fish -- (commandline -opc) "$word" 2>/dev/null | string match -r '.+'; or __fish_complete_path "$word"
end
complete -c xrcat -f -a '(__xrcat_offers)'
`,
}

type completionCmd struct {
	Shell string   `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
	Words []string `arg:"" optional:"" help:"For the script's own use: a command line to complete."`
}

func (c *completionCmd) Run(a *app, parsed *kong.Context) error {
	if len(c.Words) < 2 {
		_, err := fmt.Fprint(a.stdout, completionScripts[c.Shell])
		return err
	}
	before, word := c.Words[1:len(c.Words)-1], c.Words[len(c.Words)-1]
	for _, offer := range offers(parsed.Model.Node, before, word) {
		if strings.HasPrefix(offer, word) {
			fmt.Fprintln(a.stdout, offer)
		}
	}
	return nil
}

// offers lists what can follow the words in before: a flag's values, flags, commands or arguments, as the start of word
// suggests.
func offers(node *kong.Node, before []string, word string) (all []string) {
	flags, valueOf := node.Flags, (*kong.Flag)(nil)
	for _, given := range before {
		flag := slices.IndexFunc(flags, func(f *kong.Flag) bool { return "--"+f.Name == given && !f.IsBool() })
		command := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == given })
		switch {
		case given == "=": // bash splits --flag=value in three
		case valueOf != nil:
			valueOf = nil
		case flag >= 0:
			valueOf = flags[flag]
		case command >= 0:
			node = node.Children[command]
			flags = slices.Concat(flags, node.Flags)
		}
	}
	switch {
	case valueOf != nil:
		return valuesOf(valueOf.Value)
	case strings.HasPrefix(word, "-"):
		for _, f := range flags {
			if !f.Hidden {
				all = append(all, "--"+f.Name)
			}
		}
	case len(node.Children) > 0:
		for _, child := range node.Children {
			if !child.Hidden {
				all = append(all, child.Name)
			}
		}
	case len(node.Positional) > 0 && !slices.Contains(before[max(len(before)-1, 0):], "="):
		return valuesOf(node.Positional[0])
	}
	return all
}

func valuesOf(value *kong.Value) (values []string) {
	switch {
	case value.Enum != "":
		return slices.DeleteFunc(value.EnumSlice(), func(v string) bool { return v == "" })
	case value.Name == "NAME=N":
		values = []string{"max-calls=", "max-rate="}
	case value.Name != "pool":
		return nil
	}
	for _, pool := range runstate.Pools {
		values = append(values, string(pool)+"=")
	}
	return values
}
