// Reads a JSON list of messages, and prints what the exported functions make of each.
package main

import (
	"encoding/json"
	"log"
	"os"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"example.com/acme/rules"
)

type verdict struct {
	Original    []byte      `json:"original"`
	Resolved    []byte      `json:"resolved"`
	Problems    [][2]string `json:"problems"`
	Fingerprint string      `json:"fingerprint"`
	Errors      []string    `json:"errors"`
}

func main() {
	var cases []struct {
		Type protoreflect.FullName
		Data []byte
	}
	check(json.NewDecoder(os.Stdin).Decode(&cases))
	var verdicts []verdict
	for _, each := range cases {
		messageType, err := protoregistry.GlobalTypes.FindMessageByName(each.Type)
		check(err)
		message := messageType.New().Interface()
		check(proto.UnmarshalOptions{AllowPartial: true}.Unmarshal(each.Data, message))
		verdicts = append(verdicts, verdictOn(message))
	}
	check(json.NewEncoder(os.Stdout).Encode(verdicts))
}

func verdictOn(message proto.Message) verdict {
	v := verdict{Problems: [][2]string{}, Errors: []string{}}
	resolved, err := rules.Resolve(message)
	if err != nil {
		v.Errors = append(v.Errors, "resolve: "+err.Error())
	}
	for _, problem := range rules.Validate(message) {
		v.Problems = append(v.Problems, [2]string{problem.Path, problem.Message})
	}
	if v.Fingerprint, err = rules.Fingerprint(message); err != nil {
		v.Errors = append(v.Errors, "fingerprint: "+err.Error())
	}
	v.Original, v.Resolved = encode(message), encode(resolved)
	return v
}

func encode(message proto.Message) []byte {
	data, err := proto.MarshalOptions{AllowPartial: true}.MarshalAppend([]byte{}, message)
	check(err)
	return data
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
