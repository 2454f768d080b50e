// Package proof holds only tests. They edit generated and real contracts at random, and hold the comparison to
// what is known of each edit. They share no code with the comparison, and outside validators check its witnesses.
//
// To search further than CI does:
//
//	go test ./internal/analysis/contract/proof -v -seed 7 -effort 20
package proof
