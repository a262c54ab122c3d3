package plan

import "strconv"

// FreeID makes a name for an entry or an input out of words, which start with a
// letter. If the name is reserved or taken, it gets a number. It is then added to taken.
func FreeID(words string, taken map[string]bool) string {
	const digits = 5 // enough for MaxNodes
	stem := lowerCamel(words)
	stem = stem[:min(len(stem), MaxIDLength-digits)]
	id := stem
	for number := 2; taken[id] || isReservedID(id); number++ {
		id = stem + strconv.Itoa(number)
	}
	taken[id] = true
	return id
}
