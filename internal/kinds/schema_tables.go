package kinds

import (
	_ "embed"
	"strings"
	"sync"

	"k8s.io/kube-openapi/pkg/validation/spec"
)

func listExtensions(keys []any) spec.Extensions {
	if len(keys) == 0 {
		return spec.Extensions{extListType: "set"}
	}
	return spec.Extensions{extListType: "map", extListMapKeys: keys}
}

// listTable names each list that is a set or a map, with its keys. It is an
// extract of client-go's apply schema, which is too slow to parse at each start.
//
//go:generate go test -run TestListTableMatchesClientGo -update
//go:embed lists.txt
var listTable string

var associativeLists = sync.OnceValue(func() map[string][]any {
	lists := map[string][]any{}
	for line := range strings.Lines(listTable) {
		field, names, _ := strings.Cut(strings.TrimSpace(line), " ")
		var keys []any
		for key := range strings.FieldsSeq(names) {
			keys = append(keys, key)
		}
		lists[field] = keys
	}
	return lists
})

// mapTable names each structure that the server treats as one value, and each field
// that says otherwise than its type. It is another extract of client-go's apply schema.
//
//go:generate go test -run TestMapTableMatchesClientGo -update
//go:embed maps.txt
var mapTable string

var mapTypes = sync.OnceValue(func() map[string]string {
	types := map[string]string{}
	for line := range strings.Lines(mapTable) {
		name, mapType, _ := strings.Cut(strings.TrimSpace(line), " ")
		types[name] = mapType
	}
	return types
})
