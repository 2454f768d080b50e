package catalog

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/xrcat/xrcat/internal/model/details"
)

func TestEveryPartOfAnOrganizationIsCompared(t *testing.T) {
	full := reflect.ValueOf(Organization{
		Code: "0250345-3", Names: []Text{{Value: "a"}}, LegalForm: "Oy", Status: StatusCeased,
		Addresses: []PostalAddress{{City: "Espoo"}}, Contacts: []Contact{{Value: "a"}}, Descriptions: []Text{{Value: "a"}},
		Registry: "ytj", Licence: Licence{Name: "CC0"}, Details: details.Document{YTJ: &details.Company{Form: "OY"}},
	})
	for i := range full.NumField() {
		var one Organization
		reflect.ValueOf(&one).Elem().Field(i).Set(full.Field(i))
		key, _, _ := strings.Cut(full.Type().Field(i).Tag.Get("json"), ",")
		if got := one.differences(Organization{}); !slices.Equal(got, []string{key}) {
			t.Errorf("with %s alone, differences = %v", key, got)
		}
	}
}
