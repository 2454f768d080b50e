package pin

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// JSON lists each value of a JSON text with its path. The items of an array are known by their position.
func JSON(text string) []string {
	return flatten("", decode(text), func(position int, _ any) string { return strconv.Itoa(position) })
}

// prose matches the facts of an OpenAPI document that only people read. A property may have such a name too.
var prose = regexp.MustCompile(`^[^=]*(/(description|summary|title|tags/[^/=]*|examples/[^/=]*)|^/info/version) =`)

// OpenAPI lists what a client can rely on in an OpenAPI document: all but its prose and the order of its arrays.
func OpenAPI(text string) []string {
	facts := flatten("", decode(text), func(_ int, item any) string {
		object, isObject := item.(map[string]any)
		if isObject && object["name"] != nil {
			return fmt.Sprint(object["name"]) // a parameter
		}
		return "*"
	})
	return slices.DeleteFunc(facts, prose.MatchString)
}

// decode gives nil for what is no JSON, so that all its facts are missing.
func decode(text string) (value any) {
	_ = json.Unmarshal([]byte(text), &value)
	return value
}

func flatten(path string, value any, itemName func(position int, item any) string) (facts []string) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, member := range value {
			facts = append(facts, flatten(path+"/"+key, member, itemName)...)
		}
	case []any:
		for position, item := range value {
			facts = append(facts, flatten(path+"/"+itemName(position, item), item, itemName)...)
		}
	default:
		facts = append(facts, fmt.Sprintf("%s = %v", path, value))
	}
	return facts
}
