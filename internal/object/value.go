package object

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Decode reads JSON and keeps each number's digits, as a json.Number.
func Decode(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	return value, err
}

// JSON gives a plain value as compact JSON.
func JSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // plain values always encode
	return strings.TrimSuffix(text.String(), "\n")
}

// Equal compares plain values; 1000 equals 1e3.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case json.Number:
		b, ok := b.(json.Number)
		if !ok || !strings.ContainsAny(string(a+b), ".eE") {
			return ok && a == b // as floats, big integers would round together
		}
		x, _ := a.Float64()
		y, _ := b.Float64()
		return x == y
	}
	return a == b
}

// MapStrings copies a plain value, passing each key and each string through change.
// change may return any plain value; as a key, that is written as JSON.
func MapStrings(value any, change func(string) any) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = MapStrings(item, change)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[Text(change(key))] = MapStrings(field, change)
		}
		return fields
	}
	return value
}

// Text gives a string as it is and any other plain value as JSON.
func Text(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	return JSON(value)
}
