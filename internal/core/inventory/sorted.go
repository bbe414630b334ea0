package inventory

import "slices"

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
