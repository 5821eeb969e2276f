// Reads a JSON list of YAML texts, and prints what yaml.v3 makes of each.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"gopkg.in/yaml.v3"
)

// plain marks what JSON would turn back into text: a time, or a key that is no string.
func plain(value any) any {
	switch value := value.(type) {
	case nil, bool, int, int64, uint64, float64, string:
		return value
	case []any:
		for index, item := range value {
			value[index] = plain(item)
		}
		return value
	case map[string]any:
		for key, item := range value {
			value[key] = plain(item)
		}
		return value
	}
	return fmt.Sprintf("a %T: %v", value, value)
}

func main() {
	var texts []string
	if err := json.NewDecoder(os.Stdin).Decode(&texts); err != nil {
		log.Fatal(err)
	}
	values := make([]any, len(texts))
	for index, text := range texts {
		if err := yaml.Unmarshal([]byte(text), &values[index]); err != nil {
			values[index] = err.Error()
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(plain(values)); err != nil {
		log.Fatal(err)
	}
}
