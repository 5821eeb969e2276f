// Package rules gives messages the defaults, checks and fingerprints that they have in Python.
package rules

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/big"
	"sort"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	pr "google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// Problem is one thing wrong with a message. Path is spelt as in Python: steps[0].name.
type Problem struct{ Path, Message string }

func (p Problem) Error() string { return strings.TrimPrefix(p.Path+": "+p.Message, ": ") }

// Resolve gives a copy that equals what Python decodes: a replaced field's value is in the new
// field too, and each default is written in. It fails for a type that was not exported.
func Resolve[M proto.Message](message M) (M, error) {
	w := walker{repacks: true}
	resolved := w.resolved(message)
	return resolved.Interface().(M), w.err
}

// Validate gives the resolved message's problems with required, min, max and range. None quotes a
// value, which may be a secret. A type that was not exported is a problem too.
func Validate(message proto.Message) []Problem {
	var w walker
	w.validate(w.resolved(message), "", false)
	if w.err != nil {
		w.report("", w.err.Error())
	}
	return w.problems
}

// Fingerprint gives Python's digest. It fails for what it cannot read, such as an unknown field.
func Fingerprint(message proto.Message) (string, error) {
	var w walker
	m := w.resolved(message)
	text := string(m.Descriptor().FullName()) + w.canonicalMessage(m)
	if w.err != nil {
		return "", w.err
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text))), nil
}

// rule is what holds for one field.
type rule struct {
	number      pr.FieldNumber
	encoded     string           // The default, as the bytes of a message that has only this field.
	builtIn     bool             // The default never changes, so fingerprints leave it out.
	ofOneof     bool             // The default is that of its oneof, so any member takes its place.
	replacedBy  []pr.FieldNumber // The path to the field that takes its place.
	moves       bool             // It can hold itself, so a copy would double with each level.
	ifNone      string           // On the first member of a oneof: the problem if none is set.
	required    bool
	secret      bool // Paths leave out the keys of the maps inside it.
	zeroIsUnset bool // As in an enum whose 0 is "unspecified", or a field that was replaced.
	closedEnum  bool // A number that the enum lacks is an unknown field.
	low, high   string
	lowOpen     bool
	highOpen    bool
	outside     string // The problem with a value that is not between low and high.
}

const maxNestedAnys = 64

var errCorrupt = errors.New("its bytes are not of the type that it names")

type walker struct {
	problems []Problem
	err      error
	anys     int  // How many are open around the current message.
	repacks  bool // Whether an Any gets the bytes of its resolved contents.
}

func (w *walker) report(path, message string) {
	w.problems = append(w.problems, Problem{strings.TrimPrefix(path, "."), message})
}

func (w *walker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// eachField visits the fields of m's type in the order of their declaration.
func (w *walker) eachField(m pr.Message, visit func(pr.FieldDescriptor, rule)) {
	name, fields := m.Descriptor().FullName(), m.Descriptor().Fields()
	if _, isExported := table[name]; !isExported && name.Parent() != "google.protobuf" {
		w.fail(fmt.Errorf("%s was not exported; name it in `optproto export`", name))
	}
	for i := 0; i < fields.Len(); i++ {
		visit(fields.Get(i), ruleOf(fields.Get(i)))
	}
}

// eachExtension visits the extensions that are set in m, in the order of their numbers.
func eachExtension(m pr.Message, visit func(pr.FieldDescriptor, rule)) {
	var fields []pr.FieldDescriptor
	proto.RangeExtensions(m.Interface(), func(extension pr.ExtensionType, _ any) bool {
		fields = append(fields, extension.TypeDescriptor())
		return true
	})
	sort.Slice(fields, func(i, j int) bool { return fields[i].Number() < fields[j].Number() })
	for _, field := range fields {
		visit(field, ruleOf(field))
	}
}

func ruleOf(field pr.FieldDescriptor) rule {
	for _, r := range table[field.ContainingMessage().FullName()] {
		if r.number == field.Number() {
			return r
		}
	}
	return rule{}
}

// eachValue visits a field's one value, a list's items, or a map's values in the order of their
// keys. The key is an int for a list, a pr.MapKey for a map, and otherwise nil.
func eachValue(field pr.FieldDescriptor, value pr.Value, visit func(key any, item pr.Value)) {
	switch {
	case field.IsList():
		for i := 0; i < value.List().Len(); i++ {
			visit(i, value.List().Get(i))
		}
	case field.IsMap():
		var keys []pr.MapKey
		value.Map().Range(func(key pr.MapKey, _ pr.Value) bool {
			keys = append(keys, key)
			return true
		})
		sort.Slice(keys, func(i, j int) bool {
			if a := numberIn(keys[i].Value()); a != nil {
				return a.Cmp(numberIn(keys[j].Value())) < 0
			}
			return keys[i].String() < keys[j].String()
		})
		for _, key := range keys {
			visit(key, value.Map().Get(key))
		}
	default:
		visit(nil, value)
	}
}

// isListed is Has, but without presence -0 is a zero like any other.
func isListed(m pr.Message, field pr.FieldDescriptor) bool {
	switch m.Get(field).Interface().(type) {
	case float32, float64:
		return m.Has(field) && (field.HasPresence() || m.Get(field).Float() != 0)
	}
	return m.Has(field)
}

func (r rule) isSet(m pr.Message, field pr.FieldDescriptor) bool {
	number, isEnum := m.Get(field).Interface().(pr.EnumNumber)
	isUnspecified := isEnum && r.zeroIsUnset && number == 0
	return isListed(m, field) && !isUnspecified && !r.isUnknown(field, m.Get(field))
}

func (r rule) isUnknown(field pr.FieldDescriptor, value pr.Value) bool {
	if field.IsMap() {
		field = field.MapValue()
	}
	number, isEnum := value.Interface().(pr.EnumNumber)
	return isEnum && r.closedEnum && field.Enum().Values().ByNumber(number) == nil
}

// lacksDefault says whether to write it in. An unknown field may be the member of a oneof that is set.
func (r rule) lacksDefault(m pr.Message, field pr.FieldDescriptor) bool {
	if r.ofOneof {
		return !hasMember(m, field.ContainingOneof()) && !hasUnknown(m)
	}
	return !r.isSet(m, field)
}

func hasMember(m pr.Message, oneof pr.OneofDescriptor) bool {
	chosen := m.WhichOneof(oneof)
	return chosen != nil && !ruleOf(chosen).isUnknown(chosen, m.Get(chosen))
}

func hasUnknown(m pr.Message) bool {
	found := len(m.GetUnknown()) > 0
	m.Range(func(field pr.FieldDescriptor, value pr.Value) bool {
		if r := ruleOf(field); r.closedEnum {
			eachValue(field, value, func(_ any, item pr.Value) { found = found || r.isUnknown(field, item) })
		}
		return !found
	})
	return found
}

// withDefault gives a message of m's type that has only the rule's field, at its default.
func (w *walker) withDefault(m pr.Message, r rule) pr.Message {
	holder := m.New()
	w.fail(proto.UnmarshalOptions{AllowPartial: true}.Unmarshal([]byte(r.encoded), holder.Interface()))
	return holder
}

func (w *walker) isAtDefault(m pr.Message, field pr.FieldDescriptor, r rule) bool {
	holder := m.New()
	holder.Set(field, m.Get(field))
	return proto.Equal(holder.Interface(), w.withDefault(m, r).Interface())
}

func isA(m pr.Message, name pr.FullName) bool {
	return m.Descriptor().FullName() == "google.protobuf."+name
}

func fieldOf(m pr.Message, name pr.Name) pr.FieldDescriptor {
	return m.Descriptor().Fields().ByName(name)
}

func nameIn(packed pr.Message) string {
	url := packed.Get(fieldOf(packed, "type_url")).String()
	return url[strings.LastIndex(url, "/")+1:]
}

// open resolves and visits what an Any holds, or else says why it cannot.
func (w *walker) open(packed pr.Message, visit func(held pr.Message)) error {
	name := pr.FullName(nameIn(packed))
	heldType, err := protoregistry.GlobalTypes.FindMessageByName(name)
	if err != nil {
		err = fmt.Errorf("an Any holds %q; import the package that defines it", name)
		if _, isExported := table[name]; isExported {
			w.fail(err) // It has rules, so it cannot just be passed on.
		}
		return err
	}
	held, data := heldType.New(), packed.Get(fieldOf(packed, "value")).Bytes()
	if (proto.UnmarshalOptions{AllowPartial: true}).Unmarshal(data, held.Interface()) != nil {
		return errCorrupt
	}
	if w.anys++; w.anys > maxNestedAnys {
		w.fail(errors.New("nested too deeply"))
	} else {
		w.resolve(held)
		visit(held)
	}
	w.anys--
	return nil
}

func (w *walker) resolved(message proto.Message) pr.Message {
	m := message.ProtoReflect().New()
	proto.Merge(m.Interface(), message)
	w.resolve(m)
	return m
}

func (w *walker) resolve(m pr.Message) {
	if w.repacks && isA(m, "Any") {
		_ = w.open(m, func(held pr.Message) { // One that cannot be opened stays as it is.
			data, err := proto.MarshalOptions{AllowPartial: true, Deterministic: true}.Marshal(held.Interface())
			w.fail(err)
			m.Set(fieldOf(m, "value"), pr.ValueOfBytes(data))
		})
	}
	w.eachField(m, func(field pr.FieldDescriptor, r rule) {
		if r.replacedBy != nil && r.isSet(m, field) {
			passOn(m, field, r.replacedBy)
		}
	})
	w.eachField(m, func(field pr.FieldDescriptor, r rule) {
		if r.encoded != "" && r.lacksDefault(m, field) {
			m.Set(field, w.withDefault(m, r).Get(field))
		}
		if field.Message() != nil && m.Has(field) {
			eachValue(field, m.Get(field), func(_ any, item pr.Value) {
				if child, isMessage := item.Interface().(pr.Message); isMessage {
					w.resolve(child)
				}
			})
		}
	})
}

// passOn copies a value to its replacement, unless that or another member of a oneof on the path is set.
func passOn(m pr.Message, old pr.FieldDescriptor, path []pr.FieldNumber) {
	var field pr.FieldDescriptor
	holder := m
	for i, number := range path {
		if i > 0 {
			holder = holder.Get(field).Message()
		}
		field = holder.Descriptor().Fields().ByNumber(number)
		if oneof := field.ContainingOneof(); oneof != nil {
			if chosen := holder.WhichOneof(oneof); chosen != nil && chosen != field && (i > 0 || chosen != old) {
				return
			}
		}
	}
	if ruleOf(field).isSet(holder, field) {
		return
	}
	value := proto.Clone(m.Interface()).ProtoReflect().Get(old)
	if ruleOf(old).moves {
		m.Clear(old)
	}
	for _, number := range path[:len(path)-1] {
		m = m.Mutable(m.Descriptor().Fields().ByNumber(number)).Message()
	}
	eachValue(old, value, func(key any, item pr.Value) {
		switch key := key.(type) {
		case int:
			m.Mutable(field).List().Append(item)
		case pr.MapKey:
			m.Mutable(field).Map().Set(key, item)
		default:
			m.Set(field, item)
		}
	})
}

func (w *walker) validate(m pr.Message, path string, inSecret bool) {
	validateHeld := func(held pr.Message) { w.validate(held, path, inSecret) }
	if isA(m, "Any") && w.open(m, validateHeld) == errCorrupt {
		w.report(path, errCorrupt.Error())
	}
	if isBadTime(m) {
		w.report(path, "is not a valid "+string(m.Descriptor().Name()))
	}
	check := func(field pr.FieldDescriptor, r rule) {
		fieldPath, isSet := path+"."+string(field.Name()), r.isSet(m, field)
		if field.IsExtension() {
			fieldPath = path + ".[" + string(field.FullName()) + "]"
		}
		if !isSet && r.required {
			w.report(fieldPath, "required, but not set")
		} else if isSet || !field.HasPresence() && !r.zeroIsUnset { // Without presence, a zero has bounds too.
			eachValue(field, m.Get(field), func(key any, item pr.Value) {
				itemPath := fieldPath + step(key, inSecret || r.secret)
				child, isMessage := item.Interface().(pr.Message)
				if r.outside != "" && !(isMessage && isBadTime(child)) && !r.allows(item) {
					w.report(itemPath, r.outside)
				} else if isMessage {
					if field.IsExtension() { // Its rules expect its defaults.
						w.resolve(child)
					}
					w.validate(child, itemPath, inSecret || r.secret)
				}
			})
		}
	}
	w.eachField(m, check)
	w.eachField(m, func(field pr.FieldDescriptor, r rule) {
		if oneof := field.ContainingOneof(); r.ifNone != "" && !hasMember(m, oneof) {
			w.report(path+"."+string(oneof.Name()), r.ifNone)
		}
	})
	if unknown := unknownNumbers(m); len(unknown) > 0 {
		w.eachField(m, func(field pr.FieldDescriptor, r rule) {
			if unknown[field.Number()] && !r.closedEnum {
				w.report(path+"."+string(field.Name()), "arrived as another type, so its value is lost")
			}
		})
	}
	eachExtension(m, check)
}

// unknownNumbers also has each known field that arrived with another wire type.
func unknownNumbers(m pr.Message) map[pr.FieldNumber]bool {
	numbers := map[pr.FieldNumber]bool{}
	for data := m.GetUnknown(); len(data) > 0; {
		number, _, size := protowire.ConsumeField(data)
		if size < 0 {
			break
		}
		numbers[number], data = true, data[size:]
	}
	return numbers
}

func isBadTime(m pr.Message) bool {
	if !isA(m, "Duration") && !isA(m, "Timestamp") {
		return false
	}
	seconds, nanos := m.Get(fieldOf(m, "seconds")).Int(), m.Get(fieldOf(m, "nanos")).Int()
	if isA(m, "Timestamp") { // The years 1 to 9999.
		return seconds < -62135596800 || seconds >= 253402300800 || nanos < 0 || nanos >= 1e9
	}
	return math.Abs(float64(seconds)) > 315576000000 || nanos <= -1e9 || nanos >= 1e9 ||
		float64(seconds)*float64(nanos) < 0
}

func (r rule) allows(value pr.Value) bool {
	number := numberIn(value)
	if number == nil {
		return false
	}
	low, high := number.Cmp(bound(r.low)), number.Cmp(bound(r.high))
	return (low > 0 || low == 0 && !r.lowOpen) && (high < 0 || high == 0 && !r.highOpen)
}

// bound reads an end of a range exactly: an integer in decimal, a float in hex, or an infinity.
func bound(text string) *big.Float {
	number, _ := new(big.Float).SetPrec(128).SetString(text)
	return number
}

// numberIn gives a number, a wrapper's number or a Duration's nanoseconds; nil for NaN and the rest.
func numberIn(value pr.Value) *big.Float {
	number := new(big.Float).SetPrec(128)
	switch v := value.Interface().(type) {
	case int32, int64:
		return number.SetInt64(value.Int())
	case uint32, uint64:
		return number.SetUint64(value.Uint())
	case float32, float64:
		if !math.IsNaN(value.Float()) {
			return number.SetFloat64(value.Float())
		}
	case pr.Message:
		if !isA(v, "Duration") {
			return numberIn(v.Get(fieldOf(v, "value")))
		}
		number.Mul(numberIn(v.Get(fieldOf(v, "seconds"))), big.NewFloat(1e9))
		return number.Add(number, numberIn(v.Get(fieldOf(v, "nanos"))))
	}
	return nil
}

// step prints an index or a key. As in Python, a long key is cut short and an unclear one is quoted.
func step(key any, isSecret bool) string {
	mapKey, isInMap := key.(pr.MapKey)
	if key == nil {
		return ""
	} else if !isInMap {
		return fmt.Sprintf("[%d]", key)
	} else if isSecret {
		return ".<secret>"
	}
	text, quote := mapKey.String(), "'"
	if letters := []rune(text); len(letters) > 100 {
		text = fmt.Sprintf("%s~%08x", string(letters[:60]), crc32.ChecksumIEEE([]byte(text)))
	}
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = `"`
	}
	isOperator := text == "*" || strings.TrimRight(text, "+-") != text
	isPlain, escaped := text != "" && !isOperator && !strings.ContainsAny(text, " .[]'\"`\\"), ""
	for _, letter := range text {
		isPlain = isPlain && strconv.IsPrint(letter)
		switch {
		case letter == '\\' || string(letter) == quote:
			escaped += `\` + string(letter)
		case strconv.IsPrint(letter):
			escaped += string(letter)
		case letter <= 0xff && !strings.ContainsRune("\t\n\r", letter):
			escaped += fmt.Sprintf(`\x%02x`, letter)
		default:
			escaped += strings.Trim(strconv.QuoteRune(letter), "'")
		}
	}
	if isPlain {
		return "." + text
	}
	return "." + quote + escaped + quote
}

// canonicalMessage gives the text that a fingerprint hashes.
func (w *walker) canonicalMessage(m pr.Message) string {
	if len(m.GetUnknown()) > 0 {
		w.cannotCover(m.Descriptor(), "an unknown field")
	}
	if isA(m, "Any") {
		contents := "{}"
		if m.Has(fieldOf(m, "type_url")) || m.Has(fieldOf(m, "value")) {
			w.fail(w.open(m, func(held pr.Message) { contents = w.canonicalMessage(held) }))
		}
		return w.canonicalValue(pr.ValueOfString(nameIn(m))) + contents
	}
	var numbers []int
	texts := map[int]string{}
	add := func(field pr.FieldDescriptor, r rule) {
		if isListed(m, field) && !(r.builtIn && w.isAtDefault(m, field, r)) {
			numbers = append(numbers, int(field.Number()))
			texts[int(field.Number())] = w.canonicalField(field, m.Get(field), r)
		}
	}
	w.eachField(m, add)
	eachExtension(m, add)
	sort.Ints(numbers)
	var parts []string
	for _, number := range numbers {
		parts = append(parts, fmt.Sprintf("%d=%s", number, texts[number]))
	}
	return "{" + strings.Join(parts, ";") + "}"
}

func (w *walker) cannotCover(owner pr.Descriptor, what string) {
	w.fail(fmt.Errorf("%s has %s, which a fingerprint cannot cover", owner.FullName(), what))
}

func (w *walker) canonicalField(field pr.FieldDescriptor, value pr.Value, r rule) string {
	var parts []string
	eachValue(field, value, func(key any, item pr.Value) {
		if r.isUnknown(field, item) {
			w.cannotCover(field, "an unknown number")
		}
		text := w.canonicalValue(item)
		if mapKey, isInMap := key.(pr.MapKey); isInMap {
			text = w.canonicalValue(mapKey.Value()) + "=" + text
		}
		parts = append(parts, text)
	})
	if field.Cardinality() != pr.Repeated {
		return parts[0]
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func (w *walker) canonicalValue(value pr.Value) string {
	switch v := value.Interface().(type) {
	case pr.Message:
		return w.canonicalMessage(v)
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
		if math.IsNaN(value.Float()) {
			return "7ff8000000000000"
		} else if value.Float() == 0 { // Also -0.
			return "0000000000000000"
		}
		return fmt.Sprintf("%016x", math.Float64bits(value.Float()))
	}
	return fmt.Sprintf("%d", value.Interface()) // An integer, or an enum's number.
}

// table has each exported type, with the rules of those fields that have any.
var table = map[pr.FullName][]rule{}
