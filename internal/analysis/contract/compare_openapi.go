package contract

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/oasdiff/oasdiff/checker"

	"github.com/xrcat/xrcat/internal/model/description"
	"github.com/xrcat/xrcat/internal/model/verdict"
)

var (
	localizer     = sync.OnceValue(checker.NewDefaultLocalizer)
	pathParameter = regexp.MustCompile(`\{[^}]*\}`)
)

// route is an operation's name without the names of its path parameters, which are not sent.
func route(name string) string { return pathParameter.ReplaceAllString(name, "{}") }

func compareOpenAPI(before, after *Contract) Findings {
	findings := compareImports(before, after)
	if was, is := basePaths(before.openAPI.root), basePaths(after.openAPI.root); was != is {
		findings = append(findings, basePathChanged.finding("The servers' base path was %s and is now %s.", was, is))
	}
	operations, unseen := compareRoutes(before, after)
	findings = append(findings, operations...)

	changes, err := check(before, after)
	if err != nil {
		return append(findings, notJudged.finding("Parameters and bodies were not compared, because a document %s.", err.Error()))
	}
	var checked Findings
	for _, finding := range changes {
		if !leftOut(finding.Rule) {
			// A type that moved out of the document looks emptied, and one that moved in looks new.
			if finding.Level == Breaking && unseen[route(finding.Operation)] && !strings.Contains(finding.Rule, "parameter") {
				finding.Level = Warning
			}
			checked = append(checked, finding)
		}
	}
	checked = verdict.Merge(foldMediaTypes(checked))
	return append(findings, checked[:min(len(checked), maxFindings)]...)
}

// compareRoutes finds the operations that came and went, which needs no library and so works
// on any document. It also names those of which more or less is now outside the document.
func compareRoutes(before, after *Contract) (findings Findings, unseen map[string]bool) {
	left, unseen := map[string]*Operation{}, map[string]bool{}
	for i, o := range after.Operations {
		left[route(o.Name)] = &after.Operations[i]
	}
	oldModel, newModel := newJSONSchemas(before.openAPI), newJSONSchemas(after.openAPI)
	anyUnresolved := before.openAPI.incomplete() || after.openAPI.incomplete()
	kept := map[string]bool{}
	for _, old := range before.Operations {
		changed := left[route(old.Name)]
		if changed == nil {
			findings = append(findings, with(Finding{Operation: old.Name}, operationRemoved.finding("The operation is no longer offered.")))
			continue
		}
		kept[route(old.Name)] = true
		about := Finding{Operation: changed.Name}
		for _, finding := range compareProse(old, *changed) {
			findings = append(findings, with(about, finding))
		}
		if !anyUnresolved {
			continue
		}
		was, oldFields := oldModel.outside(&old)
		is, newFields := newModel.outside(changed)
		if !slices.Equal(was, is) {
			unseen[route(old.Name)] = !slices.Equal(oldFields, newFields)
			findings = append(findings, with(about, importChanged.finding("The references that cannot be followed were [%s] and are now [%s].",
				strings.Join(was, ", "), strings.Join(is, ", "))))
		}
	}
	for _, o := range after.Operations {
		if !kept[route(o.Name)] {
			findings = append(findings, with(Finding{Operation: o.Name}, operationAdded.finding("The operation is new.")))
		}
	}
	return findings, unseen
}

func (x *openAPIIndex) incomplete() bool {
	return slices.Contains(slices.Collect(maps.Values(x.targets)), nil)
}

// outside lists the references that an operation reaches and that cannot be followed, and their fields.
func (x *jsonSchemas) outside(operation *Operation) (references, fields []string) {
	input, output := x.messages(operation)
	seen := map[*shape]bool{}
	for queue := []*shape{input, output}; len(queue) > 0 && x.steps < maxSteps; queue = queue[1:] {
		for _, member := range queue[0].members {
			if x.steps++; !seen[x.shapeOf(member)] {
				seen[member.shape], queue = true, append(queue, member.shape)
			}
			if member.shape.unresolved != "" {
				references, fields = append(references, member.shape.unresolved), append(fields, member.name)
			}
		}
	}
	slices.Sort(references)
	slices.Sort(fields)
	return slices.Compact(references), fields
}

func basePaths(root *description.Node) string {
	paths := []string{root.Value("basePath")}
	for server := range root.Get("servers").Children() {
		paths = append(paths, description.WithoutHost(server.Value("url")))
	}
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(path, "/")
	}
	slices.Sort(paths)
	if joined := strings.Trim(strings.Join(slices.Compact(paths), ", "), ", "); joined != "" {
		return joined
	}
	return "/"
}

// leftOut reports oasdiff's rules for operations that came or went, since it would excuse the
// removal of a deprecated one, and for the names of schemas, which are not sent.
func leftOut(name string) bool {
	return name == checker.EndpointAddedId || name == checker.APISchemasRemovedId ||
		strings.HasPrefix(name, "api-path-removed") || strings.HasPrefix(name, "api-removed")
}

func oasdiffLevel(level checker.Level) Level {
	switch level {
	case checker.ERR:
		return Breaking
	case checker.WARN:
		return Warning
	}
	return Info
}

// oasdiff names the field only in its sentence.
var fieldInText = regexp.MustCompile("(?:property|parameter|header) `([^`]*)`|`([^`]*)` (?:request |response |response's )?(?:property|header)")

func oasdiffFinding(change checker.Change) Finding {
	text := clip(change.GetUncolorizedText(localizer()), 2*maxName)
	finding := Finding{
		Rule: change.GetId(), Level: oasdiffLevel(change.GetLevel()),
		Operation: strings.TrimSpace(change.GetOperation() + " " + clip(change.GetPath(), maxName)),
	}
	if match := fieldInText.FindStringSubmatch(text); match != nil {
		finding.Path = match[1] + match[2]
	}
	text = strings.ReplaceAll(text, "unevaluatedProperties", "additionalProperties") // see flatten
	letters := []rune(strings.ReplaceAll(strings.TrimSuffix(text, "."), "`", `"`) + ".")
	letters[0] = unicode.ToUpper(letters[0])
	finding.Message = string(letters)
	return finding
}

var mediaTypeNote = regexp.MustCompile(` \(media type: [^)]*\)`)

// foldMediaTypes makes the findings alike that differ only by media type. Generators list one
// body under half a dozen.
func foldMediaTypes(findings Findings) Findings {
	plain, counts := slices.Clone(findings), map[Finding]int{}
	for i := range plain {
		plain[i].Message = mediaTypeNote.ReplaceAllLiteralString(plain[i].Message, "")
		counts[plain[i]]++
	}
	for i, finding := range plain {
		if counts[finding] > 1 {
			findings[i] = finding
		}
	}
	return findings
}
