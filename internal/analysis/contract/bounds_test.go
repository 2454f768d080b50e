package contract

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

// codeList is an API whose operations all take and give one of many codes. The last codes begin with prefix.
func codeList(operations, codes, last int, prefix string) string {
	const code = `{"$ref":"#/components/schemas/Code"}`
	paths := chain(operations, `,"/%[1]d":{"get":{"parameters":[{"name":"code","in":"query","schema":`+code+`}],
		"responses":{"200":{"content":{"application/json":{"schema":`+code+`}}}}}}`)
	values := chain(codes-last, `,"c%[1]d"`) + chain(last, `,"`+prefix+`%[1]d"`)
	return `{"openapi":"3.0.3","paths":{` + paths[1:] + `},"components":{"schemas":{"Code":{"type":"string","enum":[` + values[1:] + `]}}}}`
}

func codeListWSDL(codes int, last string) string {
	values := chain(codes-1, `<enumeration value="c%[1]d"/>`) + `<enumeration value="` + last + `"/>`
	return service(seq(el("a", `type="t:Code"`)), "", in(`simpleType name="Code"`, in(`restriction base="string"`, values)))
}

func TestOneEditOfASharedListIsFewFindingsAndFewerCauses(t *testing.T) {
	const operations = 400
	findings := compare(read(t, codeList(operations, 3000, 3000, "a")), read(t, codeList(operations, 3000, 3000, "b")))
	report := findings.Report()
	if !findings.Breaking() || len(findings) > 4*operations || len(report.Causes) > 2 || len(report.Causes[0].Operations) != operations {
		t.Errorf("%d findings and %d causes: %.500s", len(findings), len(report.Causes), summary(findings))
	}
}

func TestACancelledComparisonIsNeverCalledWhole(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	old := codeList(50, 3000, 1, "a")
	changed := strings.Replace(codeList(50, 3000, 1, "b"), `"/0"`, `"/first"`, 1)
	findings, err := Compare(ctx, read(t, old), read(t, changed))
	if !errors.Is(err, context.Canceled) || len(findings.Report().Unjudged) == 0 || !strings.Contains(summary(findings), "breaking operation-removed") {
		t.Errorf("%v: %.500s", err, summary(findings))
	}
}

// BenchmarkEnumeration reads and compares two versions of a list whose last code is another.
func BenchmarkEnumeration(b *testing.B) {
	for _, codes := range []int{5000, 50000} {
		for format, versions := range map[string][2]string{
			"openapi": {codeList(1, codes, 1, "a"), codeList(1, codes, 1, "b")},
			"wsdl":    {codeListWSDL(codes, "a"), codeListWSDL(codes, "b")},
		} {
			b.Run(fmt.Sprint(format, "/", codes), func(b *testing.B) {
				for b.Loop() {
					if !compare(read(b, versions[0]), read(b, versions[1])).Breaking() {
						b.Fatal("nothing broke")
					}
				}
			})
		}
	}
}
