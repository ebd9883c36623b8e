package harness

import "errors"

func newKind(Options) (*Harness, error) {
	return nil, errors.New("the provider kind is not built yet")
}
