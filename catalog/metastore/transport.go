package metastore

import (
	"context"
	"errors"
	"net"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/remote"
	"github.com/hivedriver/hive/options"
)

// connection is one connection to a metastore. It serves one call at a time.
type connection struct {
	server    int // its place in the list of addresses
	socket    net.Conn
	transport thrift.TTransport
	client    *thrift.TStandardClient
}

const bufferSize = 64 << 10

// dial is the one place where a connection's transport is built and its user is made known.
func (c *client) dial(ctx context.Context, server int) (*connection, error) {
	ctx, cancel := remote.WithTimeout(ctx, options.MetastoreConnectTimeout.Get(c.settings))
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", c.addresses[server])
	if err != nil {
		return nil, err
	}
	configuration := &thrift.TConfiguration{TBinaryStrictRead: new(true)}
	conn := &connection{server: server, socket: socket, transport: thrift.NewTSocketFromConnConf(socket, configuration)}
	if options.MetastoreFramed.Get(c.settings) {
		conn.transport = thrift.NewTFramedTransportConf(conn.transport, configuration)
	} else {
		conn.transport = thrift.NewTBufferedTransport(conn.transport, bufferSize)
	}
	var protocol thrift.TProtocol = thrift.NewTBinaryProtocolConf(conn.transport, configuration)
	if options.MetastoreCompact.Get(c.settings) {
		protocol = thrift.NewTCompactProtocolConf(conn.transport, configuration)
	}
	conn.client = thrift.NewTStandardClient(protocol, protocol)

	if user := options.User.Get(c.settings); user != "" && options.MetastoreSetUGI.Get(c.settings) {
		// A server that refuses the call still serves the connection, as its own user.
		if _, answered, err := conn.call(ctx, setUGI, textValue(user), textsValue(nil)); !answered {
			conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

// call makes one call. If it was not answered, the connection is useless.
func (c *connection) call(ctx context.Context, m method, arguments ...value) (_ value, answered bool, err error) {
	defer hiveerr.Recover(&err)
	request, reply := object{}, object{}
	for i, argument := range arguments {
		request[int16(i+1)] = argument
	}
	stop := context.AfterFunc(ctx, c.Close)
	_, err = c.client.Call(noContext, m.name, request, reply)
	if !stop() {
		c.Close()
		if err != nil {
			return value{}, false, ctx.Err()
		}
	}
	if err == nil {
		result, err := m.result(reply)
		return result, true, err
	}
	if thrown, ok := errors.AsType[thrift.TApplicationException](err); ok {
		c.Close() // the server may do the same
		if thrown.TypeId() == thrift.UNKNOWN_METHOD {
			return value{}, true, hiveerr.New(hiveerr.Unsupported, "the metastore lacks the call %s; the driver needs Hive 2.3 to 4.x", m.name)
		}
		if thrown.TypeId() == thrift.INTERNAL_ERROR {
			return value{}, true, m.failure(failed, thrown.Error())
		}
	}
	return value{}, false, err
}

// alive looks, without waiting, whether the server has hung up.
func (c *connection) alive() bool { return c.transport.IsOpen() }

func (c *connection) Close() { _ = c.socket.Close() }
