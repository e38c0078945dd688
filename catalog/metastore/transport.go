package metastore

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/kerberos"
	"github.com/hivedriver/hive/internal/remote"
	"github.com/hivedriver/hive/internal/wire"
	"github.com/hivedriver/hive/options"
)

// newDialer is the one place that says how connections to the metastore are made and secured.
func newDialer(settings options.Set) (_ *wire.Dialer, err error) {
	d := &wire.Dialer{
		Name: "the metastore", Timeout: options.MetastoreConnectTimeout.Get(settings),
		Framed: options.MetastoreFramed.Get(settings), Compact: options.MetastoreCompact.Get(settings),
		HTTP: options.MetastoreTransport.Get(settings) == "http", Path: options.MetastoreHTTPPath.Get(settings),
		Header:  http.Header{"X-Actor-Username": {options.User.Get(settings)}},
		Service: kerberos.Service{Principal: options.MetastorePrincipal, Protection: options.RPCProtection, Settings: settings},
	}
	if token := cmp.Or(options.MetastoreToken.Get(settings), os.Getenv("HMS_JWT")); token != "" {
		d.Header = http.Header{"Authorization": {"Bearer " + token}}
	}
	if options.MetastoreTLS.Get(settings) {
		if d.TLS, err = wire.TLS(settings); err != nil {
			return nil, err
		}
	}
	if options.MetastoreSASL.Get(settings) {
		d.Login = kerberos.Open(settings)
	}
	return d, nil
}

// connection is one connection to a metastore.
type connection struct {
	*wire.Conn
	server int // its place in the list of addresses
}

// dial connects, and makes the user known if the transport has not.
func (c *client) dial(ctx context.Context, server int) (*connection, error) {
	ctx, cancel := remote.WithTimeout(ctx, c.dialer.Timeout)
	defer cancel()
	dialed, err := c.dialer.Dial(ctx, c.addresses[server])
	if err != nil {
		return nil, err
	}
	conn := &connection{dialed, server}
	if user := options.User.Get(c.settings); user != "" && options.MetastoreSetUGI.Get(c.settings) && c.dialer.Login == nil && !c.dialer.HTTP {
		// A server that refuses the call still serves the connection, as its own user.
		if _, answered, err := conn.call(ctx, setUGI, wire.Text(user), wire.Texts(nil)); !answered {
			return nil, err
		}
	}
	return conn, nil
}

// call makes one call. If it was not answered, the connection is closed.
func (c *connection) call(ctx context.Context, m method, arguments ...wire.Value) (_ wire.Value, answered bool, err error) {
	reply, err := c.Call(ctx, m.name, arguments...)
	if err == nil {
		result, err := m.result(reply)
		return result, true, err
	}
	if thrown, ok := errors.AsType[thrift.TApplicationException](err); ok {
		if thrown.TypeId() == thrift.UNKNOWN_METHOD {
			return wire.Value{}, true, hiveerr.New(hiveerr.Unsupported, "the metastore lacks the call %s; the driver needs Hive 2.3 to 4.x", m.name)
		}
		if thrown.TypeId() == thrift.INTERNAL_ERROR {
			return wire.Value{}, true, m.failure(failed, thrown.Error())
		}
	}
	return wire.Value{}, wire.IsRefusal(err), err
}
