package hs2

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/cast"
	"github.com/hivedriver/hive/internal/syntax"
	"github.com/hivedriver/hive/internal/testenv"
	"github.com/hivedriver/hive/internal/wire"
	"github.com/hivedriver/hive/internal/wire/wiretest"
	"github.com/hivedriver/hive/options"
	"github.com/hivedriver/hive/types"
)

type fields = wire.Object

var of = wire.Struct

func structs(items ...wire.Value) wire.Value { return wire.List(thrift.STRUCT, items) }

// twoRows is a TRowSet of an INT column with 7 and NULL, and of a column of strings.
var twoRows = of(fields{3: structs(
	of(fields{4: of(fields{1: wire.List(thrift.I32, []wire.Value{wire.I32(7), wire.I32(0)}), 2: wire.Text("\x02")})}),
	of(fields{7: of(fields{1: wire.Texts([]string{`["a"]`, "[]"}), 2: wire.Text("")})}),
)})

// fakeHive answers as Hive's own server does, to every statement alike.
type fakeHive struct {
	mu      sync.Mutex
	calls   []string
	fetched bool
	status  func() fields
}

func (h *fakeHive) answer(method string, _ wire.Object) wire.Object {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls = append(h.calls, method)
	column := func(name string, id int32) wire.Value {
		return of(fields{1: wire.Text(name), 2: of(fields{1: structs(of(fields{1: of(fields{1: wire.I32(id)})}))})})
	}
	response := fields{}
	switch method {
	case "OpenSession":
		response = fields{2: wire.I32(protocolV10), 3: of(fields{})}
	case "GetInfo":
		response[2] = of(fields{1: wire.Text("Apache Hive")})
	case "ExecuteStatement":
		response[2], h.fetched = of(fields{3: wire.Bool(true)}), false
	case "GetOperationStatus":
		response = h.status()
	case "GetResultSetMetadata":
		response[2] = of(fields{1: structs(column("t.n", 3), column("t.tags", 10))})
	case "FetchResults":
		if response[3] = of(fields{}); !h.fetched {
			response[3], h.fetched = twoRows, true
		}
	}
	response[1] = of(fields{1: wire.I32(0)})
	return fields{0: of(response)}
}

func finished() fields { return fields{2: wire.I32(stateFinished), 11: wire.I64(5)} }

func openOn(t *testing.T, client *Client, given map[string]string) (*Session, error) {
	settings, err := options.Set{}.With(options.ConnectorScope, given)
	testenv.Must(t, err)
	return client.Open(t.Context(), settings, "default", nil)
}

func TestTransportsAndPasswords(t *testing.T) {
	basic := func(r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		return r.URL.Path == "/cliservice" && user == "ann" && password == "hunter2@/"
	}
	for name, server := range map[string]wiretest.Server{
		"NOSASL binary": {}, "LDAP binary": {Plain: "\x00ann\x00hunter2@/"}, "PAM binary": {Plain: "\x00ann\x00hunter2@/", TLS: true},
		"LDAP http": {Admit: basic}, "CUSTOM http": {Admit: basic, TLS: true},
	} {
		t.Run(name, func(t *testing.T) {
			server.Answer = (&fakeHive{status: finished}).answer
			address, authority := server.Start(t)
			method, transport, _ := strings.Cut(name, " ")
			given := map[string]string{
				"engine": "hs2://ann:hunter2%40%2F@" + testenv.DeadAddress(t) + "," + address, options.EngineAuthentication.Key: method,
				options.EngineTransport.Key: transport, options.EngineTLS.Key: fmt.Sprint(server.TLS), options.TLSCAFile.Key: authority,
			}
			client := &Client{}
			defer client.Close()
			session, err := openOn(t, client, given)
			testenv.Must(t, err)
			defer session.Close()
			affected, err := session.Exec(t.Context(), "INSERT")
			testenv.Equal(t, []any{affected, err}, []any{int64(5), nil})
			rows, err := session.Query(t.Context(), "SELECT", nil)
			testenv.Must(t, err)
			testenv.Equal(t, rows.Columns, []types.Field{{Name: "n", Type: types.Int}, {Name: "tags", Type: types.String}})
			batch, err := rows.Next(t.Context())
			testenv.Must(t, err)
			testenv.Equal(t, []any{batch.Len, batch.Columns[0].Int(0), batch.Columns[0].IsNull(1), batch.Columns[1].Text(0)}, []any{2, int64(7), true, `["a"]`})
			if batch, err = rows.Next(t.Context()); batch != nil || err != nil {
				t.Errorf("after the end came %v, %v", batch, err)
			}

			if given["engine"] = "hs2://ann:hunter22@" + address; method != "NOSASL" {
				_, err = openOn(t, client, given)
				if testenv.Fails(t, err, hiveerr.Permission); strings.Contains(fmt.Sprint(err), "hunter2") {
					t.Errorf("%v shows the password", err)
				}
			}
		})
	}
}

func TestFailedAndCancelledWrites(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for code, status := range map[hiveerr.Code]func() fields{
		hiveerr.UnknownOutcome: func() fields { cancel(); return fields{2: wire.I32(stateRunning)} },
		hiveerr.NotFound:       func() fields { return fields{2: wire.I32(stateError), 3: wire.Text("42000"), 4: wire.I32(10004)} },
		hiveerr.Permission:     func() fields { return fields{2: wire.I32(stateError), 5: wire.Text("HiveAccessControlException")} },
	} {
		hive, client := &fakeHive{status: status}, &Client{}
		address, _ := wiretest.Server{Answer: hive.answer}.Start(t)
		session, err := openOn(t, client, map[string]string{"engine": "hs2://" + address, options.EngineAuthentication.Key: "NOSASL"})
		testenv.Must(t, err)
		_, err = session.Exec(map[bool]context.Context{true: ctx, false: t.Context()}[code == hiveerr.UnknownOutcome], "INSERT")
		testenv.Fails(t, err, code)
		session.Close()
		client.Close()
		hive.mu.Lock()
		testenv.Equal(t, []bool{slices.Contains(hive.calls, "CancelOperation"), slices.Contains(hive.calls, "CloseSession")}, []bool{code == hiveerr.UnknownOutcome, true})
		hive.mu.Unlock()
	}
}

func FuzzLiteral(f *testing.F) {
	f.Add("'; DROP TABLE t; -- ${x} \\u0041 \x00 𝄞")
	f.Fuzz(func(t *testing.T, text string) {
		literal, err := Literal(types.StringValue(text), false)
		if err != nil {
			testenv.Fails(t, err, hiveerr.BadValue)
			return
		}
		parsed, err := syntax.ParseExpr(literal)
		testenv.Must(t, err)
		testenv.Equal(t, parsed.(*syntax.Literal).Text, text)
	})
}

func FuzzRowSet(f *testing.F) {
	f.Add(twoRows.Encoded, "int", "array<string>")
	f.Add(of(fields{3: structs(
		of(fields{7: of(fields{1: wire.Texts([]string{"1.5"})})}), of(fields{7: of(fields{1: wire.Texts([]string{`[[{"0":"ff","1":{"0":"2024-01-01"}}]]`})})}),
	)}).Encoded, "decimal(3,1)", "map<binary,struct<d:date>>")
	f.Fuzz(func(t *testing.T, encoded []byte, first, second string) {
		checked, rows := fields{}, &Rows{}
		for _, text := range []string{first, second} {
			column, _ := types.Parse(text)
			rows.Columns = append(rows.Columns, types.Field{Type: column})
		}
		if (wire.Value{Kind: thrift.STRUCT, Encoded: encoded}).Decode(checked) != nil || rows.decode(of(checked)) != nil {
			return
		}
		for _, column := range rows.batch.Columns {
			for row := range rows.batch.Len {
				testenv.Equal(t, len(cast.AppendJSON(nil, column, row)) > 0, true)
			}
		}
	})
}
