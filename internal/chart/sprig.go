package chart

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

var sprigFunctions = sync.OnceValue(sprig.TxtFuncMap)

// sprigFunction gives one of the functions that Helm takes from Sprig.
func sprigFunction[F any](name string) F {
	function, _ := sprigFunctions()[name].(F)
	return function
}

// repeatableFunctions replace those of Sprig whose result depends on the machine's time zone, its clock or the order of a Go map.
var repeatableFunctions = template.FuncMap{
	"date":       formatInUTC,
	"htmlDate":   func(date any) string { return formatInUTC(time.DateOnly, date) },
	"mustToDate": time.Parse,
	"toDate":     parseInUTC,
	"keys":       sortedKeys,
	"values":     sortedValues,
	"ago":        func(any) (string, error) { return "", errors.New("its result would differ in every plan") },
}

func formatInUTC(layout string, date any) string {
	return sprigFunction[func(string, any, string) string]("dateInZone")(layout, date, "UTC")
}

func parseInUTC(layout, text string) time.Time {
	parsed, _ := time.Parse(layout, text) // Sprig's toDate gives the zero time too.
	return parsed
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
