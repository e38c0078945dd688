package function

import (
	"iter"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/cast"
	"github.com/hivedriver/hive/internal/expr"
	"github.com/hivedriver/hive/internal/loops"
	"github.com/hivedriver/hive/vector"
)

// maxJSONDepth is how deep a document may nest.
const maxJSONDepth = 1000

func jsonFunctions() []declaration {
	return []declaration{
		{"get_json_object", "(json STRING, path STRING) STRING", "What a path such as $.a[0].b or $.a[*] picks; NULL if there is nothing or the JSON is bad.", stateful(plain, func() func(*row) {
			return new(jsonReader).getObject
		})},
		{"to_json", "(value ANY) STRING", "The value as JSON.", eachRow(func(r *row) { r.setBuilt(cast.AppendJSON(r.buffer(), r.args[0], r.i)) })},
		{"json_array_length", "(json STRING) INT", "The number of elements of a JSON array; NULL for anything else.", stateful(plain, func() func(*row) {
			var reader jsonReader
			return func(r *row) {
				if document := reader.parse(r); r.nullUnless(document.IsArray()) {
					r.setInt(document.Get("#").Int())
				}
			}
		})},
	}
}

// JSONTuple returns the array of the values of the keys in a JSON object, as json_tuple gives them.
func JSONTuple(document *expr.Expr, keys ...*expr.Expr) (*expr.Expr, error) {
	return tuple("json_tuple", document, keys, func() func(*row) { return new(jsonReader).getTuple })
}

// tuple makes a function of strings whose each appends a string for each argument after the first.
func tuple(name string, subject *expr.Expr, parts []*expr.Expr, newEach func() func(*row)) (*expr.Expr, error) {
	s, args := parseSignature("(subject STRING, part STRING, ...) ARRAY<STRING>"), append([]*expr.Expr{subject}, parts...)
	if s.casts(args) == noFit {
		return call{name: name}.invalid("needs two or more strings, not %s", typesOf(args))
	}
	c, err := s.bind(name, args)
	if err != nil {
		return nil, err
	}
	return stateful(takesNulls, func() func(*row) {
		each := newEach()
		return func(r *row) {
			start := r.out.Children[0].Len
			each(r)
			r.setList(start)
		}
	})(c)
}

type jsonReader struct {
	cleaned     []byte
	found, next []gjson.Result
	path        memo[[]jsonStep]
}

// parse returns the first argument if that is an object or array. Like Hive, it allows
// control characters in strings, and anything after the document.
func (j *jsonReader) parse(r *row) gjson.Result {
	text := r.text(0)
	if r.isNull(0) {
		return gjson.Result{}
	}
	if len(text) > maxJSONDepth || !gjson.Valid(text) {
		end, depth := jsonExtent(text)
		if depth > maxJSONDepth {
			r.fail(hiveerr.Limit, "takes JSON that nests at most %d deep", maxJSONDepth)
			return gjson.Result{}
		}
		text, j.cleaned = text[:end], append(j.cleaned[:0], text[:end]...)
		for i, c := range j.cleaned {
			j.cleaned[i] = max(c, ' ')
		}
		if !gjson.ValidBytes(j.cleaned) {
			return gjson.Result{}
		}
	}
	if document := gjson.Parse(text); document.Type == gjson.JSON {
		return document
	}
	return gjson.Result{}
}

// jsonExtent returns where the first value in text ends, and how deep it nests.
func jsonExtent(text string) (end, deepest int) {
	depth := 0
	for after, token := range jsonTokens(text) {
		switch token[0] {
		case '[', '{':
			depth++
			deepest = max(deepest, depth)
		case ']', '}':
			depth--
		}
		if end = after; depth <= 0 {
			break
		}
	}
	return end, deepest
}

// jsonTokens yields each string, number, word and punctuation mark, and where it ends.
func jsonTokens(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start, end := 0, 1; start < len(text); start, end = end, end+1 {
			switch c := text[start]; {
			case c <= ' ':
				continue
			case c == '"':
				for ; end < len(text) && text[end] != '"'; end++ {
					end += loops.Bit(text[end] == '\\')
				}
				end = min(end+1, len(text))
			case strings.IndexByte("[]{}:,", c) < 0:
				for end < len(text) && text[end] > ' ' && strings.IndexByte(`[]{}:,"`, text[end]) < 0 {
					end++
				}
			}
			if !yield(end, text[start:end]) {
				return
			}
		}
	}
}

// appendJSONValue writes a string as it is, and anything else as Jackson would: compact, with doubles as Java prints them.
func appendJSONValue(dst []byte, value gjson.Result, quote bool) []byte {
	if value.Type == gjson.String && !quote {
		return append(dst, value.Str...)
	}
	for _, token := range jsonTokens(value.Raw) {
		switch c := token[0]; {
		case c == '"':
			dst = cast.AppendJSONString(dst, gjson.Parse(token).Str)
		case (c == '-' || c-'0' <= 9) && strings.ContainsAny(token, ".eE"):
			f, _ := strconv.ParseFloat(token, 64)
			dst = cast.AppendFloat(dst, f, 64)
		default:
			dst = append(dst, token...)
		}
	}
	return dst
}

// member returns the last value of a key in an object.
func member(object gjson.Result, name string) (found gjson.Result) {
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool {
			if key.Str == name {
				found = value
			}
			return true
		})
	}
	return found
}

func (j *jsonReader) getTuple(r *row) {
	j.found = vector.Resize(j.found, len(r.args)-1)
	clear(j.found)
	if document := j.parse(r); document.IsObject() {
		document.ForEach(func(key, value gjson.Result) bool {
			for k := range j.found {
				if !r.isNull(k+1) && r.text(k+1) == key.Str {
					j.found[k] = value
				}
			}
			return true
		})
	}
	values := r.out.Children[0]
	for _, value := range j.found {
		if value.Type == gjson.Null {
			values.AppendNull()
		} else {
			values.AppendSpan(values.Extend(appendJSONValue(values.Data, value, false)))
		}
	}
}

// jsonStep is a key, if it has one, and then indexes, where -1 is every element.
type jsonStep struct {
	key     string
	indexes []int
}

// parseJSONPath returns nil for a bad path.
func parseJSONPath(path string) (steps []jsonStep, _ error) {
	for i, part := range strings.Split(path, ".") {
		key, _, _ := strings.Cut(part, "[")
		step := jsonStep{key: key}
		if i == 0 {
			step.key = ""
		}
		for rest := part[len(key):]; rest != ""; {
			text, after, closed := strings.Cut(rest[1:], "]")
			index, err := strconv.ParseUint(text, 10, 31)
			if rest[0] != '[' || !closed || err != nil && text != "*" {
				return nil, nil
			}
			step.indexes, rest = append(step.indexes, int(index)-loops.Bit(text == "*")), after
		}
		if key == "" && (i > 1 || step.indexes == nil) || i == 0 && key != "$" {
			return nil, nil
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// getObject follows Hive: a key of an array gathers that key of each element, and indexes that find several values make an array.
func (j *jsonReader) getObject(r *row) {
	steps, _ := j.path.get(r.text(1), parseJSONPath)
	j.found = append(j.found[:0], j.parse(r))
	if len(steps) > 1 && steps[0].indexes == nil && steps[1].key != "" && j.found[0].IsArray() {
		steps = nil // only an array within the document is gathered
	}
	gathered := false // found is the elements of an array, and not one value
	for _, step := range steps {
		if step.key != "" {
			gathered = j.followKey(step.key, gathered)
		}
		for _, index := range step.indexes {
			j.followIndex(index, gathered)
			gathered = false
		}
		gathered = gathered || len(j.found) > 1
	}
	if !r.nullUnless(steps != nil && len(j.found) > 0 && (gathered || j.found[0].Type != gjson.Null)) {
		return
	}
	if !gathered {
		r.setBuilt(appendJSONValue(r.buffer(), j.found[0], false))
		return
	}
	buffer := r.buffer()
	for i, value := range j.found {
		buffer = appendJSONValue(append(buffer, "[,"[min(i, 1)]), value, true)
	}
	r.setBuilt(append(buffer, ']'))
}

func appendJSONElements(dst []gjson.Result, array gjson.Result) []gjson.Result {
	if array.IsArray() {
		array.ForEach(func(_, element gjson.Result) bool {
			dst = append(dst, element)
			return true
		})
	}
	return dst
}

func (j *jsonReader) followKey(key string, gathered bool) bool {
	if !gathered && len(j.found) == 1 {
		if !j.found[0].IsArray() {
			j.found[0] = member(j.found[0], key)
			return false
		}
		j.found = appendJSONElements(j.found[:0], j.found[0])
	}
	j.next = j.next[:0]
	for _, element := range j.found {
		if value := member(element, key); value.IsArray() {
			j.next = appendJSONElements(j.next, value)
		} else if value.Type != gjson.Null {
			j.next = append(j.next, value)
		}
	}
	j.found, j.next = j.next, j.found
	return true
}

func (j *jsonReader) followIndex(index int, gathered bool) {
	pick := func(values []gjson.Result, start int) []gjson.Result {
		switch {
		case index < 0:
			return values
		case index < len(values)-start:
			return append(values[:start], values[start+index])
		}
		return values[:start]
	}
	if gathered {
		j.found = pick(j.found, 0)
		return
	}
	j.next = j.next[:0]
	for _, array := range j.found {
		j.next = pick(appendJSONElements(j.next, array), len(j.next))
	}
	j.found, j.next = j.next, j.found
}
