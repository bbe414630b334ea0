// Command charttable prints the table of kinds that the Helm chart reads.
package main

import (
	"fmt"
	"log"

	"github.com/ingressdomain/admission/cmd/ingressdomain/internal/deploy"
)

func main() {
	table, err := deploy.ChartTable()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("# Written by \"make generate\".\n%s", table)
}
