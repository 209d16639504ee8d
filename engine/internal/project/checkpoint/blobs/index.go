package blobs

import (
	"bytes"
	"slices"
)

// index says where each content is. It has a sorted list for each first byte of a hash, which takes half the memory
// of a map. Hashes are spread evenly, so the lists stay short.
type index [256][]indexEntry

type indexEntry struct {
	hash Hash
	at   location
}

func (ix *index) search(hash Hash) (list *[]indexEntry, position int, found bool) {
	list = &ix[hash[0]]
	position, found = slices.BinarySearchFunc(*list, hash, func(e indexEntry, hash Hash) int {
		return bytes.Compare(e.hash[:], hash[:])
	})
	return list, position, found
}

func (ix *index) get(hash Hash) (at location, found bool) {
	list, position, found := ix.search(hash)
	if !found {
		return location{}, false
	}
	return (*list)[position].at, true
}

func (ix *index) set(hash Hash, at location) {
	list, position, found := ix.search(hash)
	if found {
		(*list)[position].at = at
		return
	}
	if len(*list) == cap(*list) { // append would add up to as much again
		*list = append(make([]indexEntry, 0, len(*list)+len(*list)/8+4), *list...)
	}
	*list = slices.Insert(*list, position, indexEntry{hash, at})
}

// forget removes a content, unless it has moved from where it was seen.
func (ix *index) forget(hash Hash, seenAt location) {
	list, position, found := ix.search(hash)
	if found && (*list)[position].at == seenAt {
		*list = slices.Delete(*list, position, position+1)
	}
}

// keepOnly removes each content for which keep is false.
func (ix *index) keepOnly(keep func(Hash, location) bool) {
	for first, list := range ix {
		list = slices.DeleteFunc(list, func(e indexEntry) bool { return !keep(e.hash, e.at) })
		ix[first] = slices.Clone(list) // without the room of those that went
	}
}
