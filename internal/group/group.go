// Package group sorts items into groups.
package group

// By keeps the order in which keys first appear.
func By[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	position := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := position[k]; !seen {
			position[k], groups = len(groups), append(groups, nil)
		}
		groups[position[k]] = append(groups[position[k]], item)
	}
	return groups
}
