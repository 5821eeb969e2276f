package main

import (
	"crypto/sha256"
	"fmt"
	"math"
	"sort"
	"strings"

	"google.golang.org/protobuf/proto"
	pr "google.golang.org/protobuf/reflect/protoreflect"

	optproto "optproto/v1"
)

// fingerprint gives what Python's fingerprint() does, for any options message. A message with
// unknown fields has none.
func fingerprint(options proto.Message) (digest string, ok bool) {
	var c canonicalizer
	message := options.ProtoReflect()
	text := string(message.Descriptor().FullName()) + c.message(message)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text))), !c.sawUnknown
}

type canonicalizer struct{ sawUnknown bool }

func (c *canonicalizer) message(message pr.Message) string {
	c.sawUnknown = c.sawUnknown || len(message.GetUnknown()) > 0
	var fields []pr.FieldDescriptor
	message.Range(func(field pr.FieldDescriptor, value pr.Value) bool {
		if !isDefault(field, value) {
			fields = append(fields, field)
		}
		return true
	})
	sort.Slice(fields, func(i, j int) bool { return fields[i].Number() < fields[j].Number() })
	var parts []string
	for _, field := range fields {
		parts = append(parts, fmt.Sprintf("%d=%s", field.Number(), c.value(message.Get(field))))
	}
	return "{" + strings.Join(parts, ";") + "}"
}

func (c *canonicalizer) value(value pr.Value) string {
	var items []string
	switch v := value.Interface().(type) {
	case pr.Message:
		return c.message(v)
	case pr.List:
		for i := 0; i < v.Len(); i++ {
			items = append(items, c.value(v.Get(i)))
		}
	case pr.Map:
		for _, key := range sortedKeys(v) {
			items = append(items, c.value(key.Value())+"="+c.value(v.Get(key)))
		}
	case bool:
		if v {
			return "1"
		}
		return "0"
	case string:
		return fmt.Sprintf("%d:%s", len(v), v)
	case []byte:
		return fmt.Sprintf("%d:%s", len(v), v)
	case float32, float64:
		return canonicalFloat(value.Float())
	default: // An integer, or an enum's number.
		return fmt.Sprintf("%d", v)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func canonicalFloat(number float64) string {
	switch {
	case math.IsNaN(number):
		return "7ff8000000000000"
	case number == 0: // Also -0.
		return "0000000000000000"
	}
	return fmt.Sprintf("%016x", math.Float64bits(number))
}

func sortedKeys(entries pr.Map) (keys []pr.MapKey) {
	entries.Range(func(key pr.MapKey, _ pr.Value) bool {
		keys = append(keys, key)
		return true
	})
	sort.Slice(keys, func(i, j int) bool {
		switch keys[i].Interface().(type) {
		case int32, int64:
			return keys[i].Int() < keys[j].Int()
		case uint32, uint64:
			return keys[i].Uint() < keys[j].Uint()
		}
		return keys[i].String() < keys[j].String()
	})
	return keys
}

// isDefault says whether a field that is set could as well be left out.
func isDefault(field pr.FieldDescriptor, value pr.Value) bool {
	rules := proto.GetExtension(field.Options(), optproto.E_Field).(*optproto.FieldRules)
	if rules == nil || rules.Default == nil {
		switch value.Interface().(type) {
		case float32, float64: // Go counts -0 as set.
			return !field.HasPresence() && value.Float() == 0
		}
		return false
	}
	if field.IsList() {
		if value.List().Len() != 1 {
			return false
		}
		value = value.List().Get(0)
	}
	if enum := field.Enum(); enum != nil {
		// The annotation names a value without the enum's prefix.
		prefix := strings.TrimSuffix(string(enum.Values().ByNumber(0).Name()), "UNSPECIFIED")
		return enum.Values().ByName(pr.Name(prefix+*rules.Default)).Number() == value.Enum()
	}
	return value.String() == *rules.Default
}
