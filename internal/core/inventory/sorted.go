package inventory

import (
	"cmp"
	"slices"
)

// put adds an item to the sorted list of a host, or puts it in the place of one that ranks the same. It reports whether
// the list is new.
func put[T any](lists map[string][]T, host string, item T, rank func(a, b T) int) (isNew bool) {
	list := lists[host]
	if at, found := slices.BinarySearchFunc(list, item, rank); found {
		list[at] = item
	} else {
		lists[host] = slices.Insert(list, at, item)
	}
	return len(list) == 0
}

// drop removes an item, unless another has been put in its place. It reports whether the list is gone.
func drop[T comparable](lists map[string][]T, host string, item T, rank func(a, b T) int) (isGone bool) {
	list := lists[host]
	at, found := slices.BinarySearchFunc(list, item, rank)
	switch {
	case !found || list[at] != item:
		return false
	case len(list) == 1:
		delete(lists, host)
		return true
	}
	lists[host] = slices.Delete(list, at, at+1)
	return false
}

// span returns the bounds of the items that have a key, in a list that is sorted by their keys.
func span[T any](list []T, key string, keyOf func(T) string) (from, to int) {
	byKey := func(item T, key string) int { return cmp.Compare(keyOf(item), key) }
	from, _ = slices.BinarySearchFunc(list, key, byKey)
	to, _ = slices.BinarySearchFunc(list, key+"\x00", byKey)
	return from, to
}
