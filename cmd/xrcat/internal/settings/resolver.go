// Package settings lets every flag also be given in the environment or in a TOML file. The
// flag wins, then XRCAT_<FLAG>, then the file.
package settings

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Resolver gives kong the values of the flags that the command line lacks. It heeds two
// tags: a flag marked secret also takes XRCAT_<FLAG>_FILE, and one marked local is taken
// from the command line only.
type Resolver struct {
	Getenv func(string) string
	// file holds the TOML file's values, spelled as on the command line, once it is read.
	file map[string][]string
}

// Validate is part of kong.Resolver.
func (*Resolver) Validate(*kong.Application) error { return nil }

// Resolve is part of kong.Resolver.
func (r *Resolver) Resolve(ctx *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if r.file == nil {
		if err := r.load(ctx); err != nil {
			return nil, &FileError{err}
		}
	}
	values, err := r.values(flag)
	switch {
	case err != nil || len(values) == 0:
		return nil, err
	case flag.IsSlice():
		list := make([]any, len(values))
		for i, value := range values {
			list[i] = value
		}
		return list, nil
	case len(values) > 1:
		return nil, errors.New("the settings file gives a list: give one value")
	}
	return values[0], nil
}

// A FileError is about the settings file as a whole, and not the flag that kong was at.
type FileError struct{ error }

func (r *Resolver) values(flag *kong.Flag) ([]string, error) {
	if flag.Tag.Has("local") || flag.Name == "help" {
		return nil, nil
	}
	name := "XRCAT_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
	value := r.Getenv(name)
	if path := r.Getenv(name + "_FILE"); path != "" && flag.Tag.Has("secret") {
		if value != "" {
			return nil, fmt.Errorf("both %s and %s_FILE are set: keep one", name, name)
		}
		text, err := ReadText(path)
		if err != nil {
			return nil, fmt.Errorf("%s_FILE: %w", name, err)
		}
		value = strings.TrimSpace(text)
		if value == "" {
			return nil, fmt.Errorf("%s_FILE: %s is empty: put the secret in it", name, path)
		}
	}
	switch {
	case value == "":
		return r.file[flag.Name], nil
	case flag.IsSlice():
		values := strings.FieldsFunc(value, func(c rune) bool { return c == '\n' || c == flag.Tag.Sep })
		for i := range values {
			values[i] = strings.TrimSpace(values[i])
		}
		return values, nil
	}
	return []string{value}, nil
}

// ReadText reads a file as people save it, with or without a byte order mark.
func ReadText(path string) (string, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return string(text), err
}

func (r *Resolver) load(ctx *kong.Context) error {
	r.file = map[string][]string{}
	path := r.Getenv("XRCAT_CONFIG")
	for _, element := range ctx.Path {
		if element.Flag != nil && element.Flag.Name == "config" {
			path = fmt.Sprint(ctx.FlagValue(element.Flag))
		}
	}
	if path == "" {
		return nil
	}
	text, err := ReadText(path)
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	var document map[string]any
	if err := toml.Unmarshal([]byte(text), &document); err != nil {
		var at *toml.DecodeError
		if errors.As(err, &at) {
			line, _ := at.Position()
			path = fmt.Sprintf("%s:%d", path, line)
		}
		return fmt.Errorf(`%s: %w; write each setting as key = "value"`, path, err)
	}
	known := flagNames(ctx.Model.Node)
	for _, key := range slices.Sorted(maps.Keys(document)) {
		name := strings.ToLower(strings.ReplaceAll(key, "_", "-"))
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s: unknown key %q: a key is a flag's name without its dashes; see xrcat COMMAND --help", path, key)
		}
		if _, twice := r.file[name]; twice {
			return fmt.Errorf("%s: %q is set twice: keep one", path, name)
		}
		r.file[name] = spell(document[key])
	}
	return nil
}

// spell writes a TOML value as it would be given on the command line: one value for each item of a list, and NAME=VALUE
// for each entry of a table.
func spell(value any) (values []string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			values = append(values, spell(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			values = append(values, fmt.Sprintf("%s=%v", key, value[key]))
		}
	default:
		values = []string{fmt.Sprint(value)}
	}
	return values
}

// flagNames lists the settings of every command, so that one file can serve them all.
func flagNames(node *kong.Node) (names []string) {
	for _, flag := range node.Flags {
		if !flag.Tag.Has("local") && flag.Name != "help" {
			names = append(names, flag.Name)
		}
	}
	for _, child := range node.Children {
		names = append(names, flagNames(child)...)
	}
	return names
}
