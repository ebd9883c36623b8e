// Package wire is what the fuzz workers and the oracle say to each other: one JSON question
// and one answer on each connection to a Unix socket.
package wire

// Question is one input of a fuzz target.
type Question struct {
	Subject string
	Text    string
}

// Answer is what the server made of the input and of values near it.
type Answer struct {
	// Admitted has, for each of the subject's guards, the verdict on the text as a string.
	Admitted []bool
	// Surprises are the disagreements with the decoder that are not known.
	Surprises []string
	Error     string
}
