// Reads job.json, as `optproto convert --standard` writes it, with plain protobuf.
package main

import (
	"fmt"
	"log"
	"os"

	"google.golang.org/protobuf/encoding/protojson"

	tensil "example.com/acme/gen/optproto/tensil/v1"
)

func main() {
	data, err := os.ReadFile("job.json")
	if err != nil {
		log.Fatal(err)
	}
	job := &tensil.CompilerOptions{}
	if err := protojson.Unmarshal(data, job); err != nil {
		log.Fatal(err)
	}
	fmt.Println(job.GetInputBatchSize(), job.GetArch().GetArraySize(), job.GetPrintProgress())
}
