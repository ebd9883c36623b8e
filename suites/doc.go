// Package suites runs the catalogue as Ginkgo specs, beside the specs that only Go can state:
// what client-go's informers and mappers make of a server's answers.
//
// Specs are labelled by tag, by minor and by release. KUBEQUIRKS_K8S chooses the versions, as --k8s does:
//
//	KUBEQUIRKS_K8S=1.30,1.34 go test ./suites -run TestCatalogue -ginkgo.label-filter='storage && 1.34'
package suites
