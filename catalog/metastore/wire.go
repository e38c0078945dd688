package metastore

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/hivedriver/hive/hiveerr"
)

// value is any Thrift value, in the binary protocol. Replies are kept this way so that an alter can send back the fields
// that the driver does not know, and so that every length has been checked before generated code allocates by it.
type value struct {
	kind    thrift.TType
	encoded []byte
}

// object is a struct of values, by field id.
type object map[int16]value

// noContext goes to Thrift, which does nothing useful with one. A call is cancelled by closing its socket.
var noContext = context.Background()

const maxDepth = 64

func memory(encoded []byte) (*thrift.TBinaryProtocol, *bytes.Buffer) {
	buffer := bytes.NewBuffer(encoded)
	return thrift.NewTBinaryProtocolConf(&thrift.TMemoryBuffer{Buffer: buffer}, nil), buffer
}

func textValue(s string) value {
	return value{thrift.STRING, append(binary.BigEndian.AppendUint32(nil, uint32(len(s))), s...)}
}

var (
	falseValue = value{thrift.BOOL, []byte{0}}
	noLimit    = value{thrift.I16, []byte{0xff, 0xff}} // -1; any positive limit would cut a list short in silence
)

func structValue(s thrift.TStruct) value {
	out, buffer := memory(nil)
	_ = s.Write(noContext, out) // memory cannot fail
	return value{thrift.STRUCT, buffer.Bytes()}
}

func listValue(kind thrift.TType, items []value) value {
	encoded := binary.BigEndian.AppendUint32([]byte{byte(kind)}, uint32(len(items)))
	for _, item := range items {
		encoded = append(encoded, item.encoded...)
	}
	return value{thrift.LIST, encoded}
}

func textsValue(texts []string) value { return listValue(thrift.STRING, each(texts, textValue)) }

func each[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func (v value) text() string {
	if v.kind != thrift.STRING {
		return ""
	}
	return string(v.encoded[4:])
}

// items returns the elements of a list. An absent list has none.
func (v value) items() (items []value) {
	if v.kind != thrift.LIST {
		return nil
	}
	in, rest := memory(v.encoded)
	kind, n, _ := in.ReadListBegin(noContext)
	for range n {
		from := len(v.encoded) - rest.Len()
		_ = in.Skip(noContext, kind) // it was checked when it was read
		items = append(items, value{kind, v.encoded[from : len(v.encoded)-rest.Len()]})
	}
	return items
}

// fields returns the fields of a struct. An absent struct has none.
func (v value) fields() object {
	fields := object{}
	_ = v.decode(fields)
	return fields
}

func (v value) decode(into thrift.TStruct) error {
	if v.kind != thrift.STRUCT {
		return hiveerr.New(hiveerr.Corrupt, "the metastore's answer lacks its result")
	}
	in, _ := memory(v.encoded)
	if err := into.Read(noContext, in); err != nil {
		return hiveerr.New(hiveerr.Corrupt, "the metastore's answer is malformed: %w", err)
	}
	return nil
}

// patch returns v with those fields replaced in which after differs from before.
func (v value) patch(before, after value) value {
	if v.kind != thrift.STRUCT || before.kind != thrift.STRUCT || after.kind != thrift.STRUCT {
		return after
	}
	fields, old, changed := v.fields(), before.fields(), after.fields()
	for id := range old {
		if _, kept := changed[id]; !kept {
			delete(fields, id)
		}
	}
	for id, field := range changed {
		if !bytes.Equal(field.encoded, old[id].encoded) {
			fields[id] = fields[id].patch(old[id], field)
		}
	}
	return structValue(fields)
}

// Read implements [thrift.TStruct].
func (o object) Read(_ context.Context, in thrift.TProtocol) error {
	return readFields(in, func(kind thrift.TType, id int16) error {
		out, buffer := memory(nil)
		err := transcode(in, out, kind, maxDepth)
		o[id] = value{kind, buffer.Bytes()}
		return err
	})
}

// Write implements [thrift.TStruct].
func (o object) Write(ctx context.Context, out thrift.TProtocol) error {
	err := out.WriteStructBegin(ctx, "")
	for _, id := range slices.Sorted(maps.Keys(o)) {
		in, _ := memory(o[id].encoded)
		err = errors.Join(err, transcodeField(in, out, o[id].kind, id, maxDepth))
	}
	return errors.Join(err, out.WriteFieldStop(ctx), out.WriteStructEnd(ctx))
}

func readFields(in thrift.TProtocol, read func(kind thrift.TType, id int16) error) error {
	_, err := in.ReadStructBegin(noContext)
	for err == nil {
		var kind thrift.TType
		var id int16
		if _, kind, id, err = in.ReadFieldBegin(noContext); err != nil {
			break
		}
		if kind == thrift.STOP {
			return in.ReadStructEnd(noContext)
		}
		err = read(kind, id)
	}
	return err
}

func transcodeField(in, out thrift.TProtocol, kind thrift.TType, id int16, depth int) error {
	return errors.Join(out.WriteFieldBegin(noContext, "", kind, id), transcode(in, out, kind, depth))
}

func scalar[T any](read func(context.Context) (T, error), write func(context.Context, T) error) error {
	v, err := read(noContext)
	if err != nil {
		return err
	}
	return write(noContext, v)
}

// transcode copies one value between the binary and compact protocols, in which fields and containers have no end mark.
func transcode(in, out thrift.TProtocol, kind thrift.TType, depth int) error {
	if depth == 0 {
		return errors.New("values are nested too deeply")
	}
	repeat := func(err error, n int, kinds ...thrift.TType) error {
		for i := 0; err == nil && i < n*len(kinds); i++ {
			err = transcode(in, out, kinds[i%len(kinds)], depth-1)
		}
		return err
	}
	switch kind {
	case thrift.BOOL:
		return scalar(in.ReadBool, out.WriteBool)
	case thrift.BYTE:
		return scalar(in.ReadByte, out.WriteByte)
	case thrift.I16:
		return scalar(in.ReadI16, out.WriteI16)
	case thrift.I32:
		return scalar(in.ReadI32, out.WriteI32)
	case thrift.I64:
		return scalar(in.ReadI64, out.WriteI64)
	case thrift.DOUBLE:
		return scalar(in.ReadDouble, out.WriteDouble)
	case thrift.STRING:
		return scalar(in.ReadString, out.WriteString)
	case thrift.STRUCT:
		return errors.Join(out.WriteStructBegin(noContext, ""),
			readFields(in, func(kind thrift.TType, id int16) error { return transcodeField(in, out, kind, id, depth-1) }),
			out.WriteFieldStop(noContext), out.WriteStructEnd(noContext))
	case thrift.LIST, thrift.SET: // which are encoded alike
		element, n, err := in.ReadListBegin(noContext)
		return repeat(errors.Join(err, out.WriteListBegin(noContext, element, n)), n, element)
	case thrift.MAP:
		key, element, n, err := in.ReadMapBegin(noContext)
		return repeat(errors.Join(err, out.WriteMapBegin(noContext, key, element, n)), n, key, element)
	}
	return errors.New("a value has an unknown type")
}
