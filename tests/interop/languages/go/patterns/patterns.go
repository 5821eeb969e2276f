// Reads a JSON list of pairs, and prints whether each pattern matches its text.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"regexp"
)

func main() {
	var cases [][2]string
	if err := json.NewDecoder(os.Stdin).Decode(&cases); err != nil {
		log.Fatal(err)
	}
	for _, each := range cases {
		fmt.Println(regexp.MustCompile(each[0]).MatchString(each[1]))
	}
}
