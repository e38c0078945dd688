package hdfs

import (
	"bytes"
	"context"
	"errors"
	"net"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/kerberos"
	"github.com/hivedriver/hive/internal/remote"
	"github.com/hivedriver/hive/options"
)

// This file does the SASL of Hadoop's RPC beneath the library, which believes that it uses none.
// The library's own protects only the replies, and sends every request in the clear.

// The header of a connection: its mark, version, class of service, and protocol of authentication.
var (
	plainHeader = []byte("hrpc\x09\x00\x00")
	saslHeader  = []byte("hrpc\x09\x00\xdf")
)

// The states of an RpcSaslProto.
const (
	saslSuccess = iota
	saslNegotiate
	saslInitiate
	saslChallenge
	saslResponse
	saslWrap
)

const saslCallID = -33

// authenticate proves the user to the namenode at host:port, and returns the connection that the library is to use.
func (f *FileSystem) authenticate(ctx context.Context, conn net.Conn, address string) (net.Conn, error) {
	service := kerberos.Service{Principal: options.NamenodePrincipal, Protection: options.RPCProtection, Settings: f.settings}
	exchange, token, err := f.login.Start(ctx, service, address)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Write(saslHeader); err != nil {
		return nil, err
	}
	method := appendBytes(appendBytes(nil, 1, []byte("KERBEROS")), 2, []byte("GSSAPI"))
	for message := appendBytes(saslMessage(saslInitiate, token), 4, method); ; message = saslMessage(saslResponse, token) {
		if err := sendSASL(conn, message); err != nil {
			return nil, err
		}
		state, challenge, err := receiveSASL(conn)
		switch {
		case err != nil:
			return nil, err
		case state == saslSuccess && exchange.Done():
			return protect(conn, exchange), nil
		case state != saslChallenge:
			return nil, hiveerr.New(hiveerr.Permission, "access denied: the namenode at %s does not use Kerberos, which option %s asks for",
				address, options.HadoopAuthentication.Key)
		}
		if token, err = exchange.Step(challenge); err != nil {
			return nil, err
		}
	}
}

// authenticated is a connection after its negotiation.
type authenticated struct {
	net.Conn
	protected *remote.Records // nil if the bytes travel as they are
	started   bool
}

func protect(conn net.Conn, exchange *kerberos.Exchange) net.Conn {
	if !exchange.Protects() {
		return &authenticated{Conn: conn}
	}
	return &authenticated{Conn: conn, protected: exchange.Protect(&remote.Records{
		Send: func(token []byte) error { return sendSASL(conn, saslMessage(saslWrap, token)) },
		Receive: func() ([]byte, error) {
			_, token, err := receiveSASL(conn)
			return token, err
		},
	})}
}

func (a *authenticated) Read(p []byte) (int, error) {
	if a.protected != nil {
		return a.protected.Read(p)
	}
	return a.Conn.Read(p)
}

func (a *authenticated) Write(p []byte) (int, error) {
	first := !a.started
	switch a.started = true; {
	case first && slices.Equal(p, plainHeader): // ours went in its place
		return len(p), nil
	case a.protected != nil:
		return a.protected.Write(p)
	}
	return a.Conn.Write(p)
}

func appendNumber(message []byte, field protowire.Number, n uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), n)
}

func appendBytes(message []byte, field protowire.Number, data []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), data)
}

func saslMessage(state uint64, token []byte) []byte {
	return appendBytes(appendNumber(nil, 2, state), 3, token)
}

// sendSASL sends an RpcSaslProto after its RpcRequestHeaderProto.
func sendSASL(conn net.Conn, message []byte) error {
	const protocolBuffers, finalPacket = 2, 0
	header := appendNumber(appendNumber(nil, 1, protocolBuffers), 2, finalPacket)
	header = appendBytes(appendNumber(header, 3, protowire.EncodeZigZag(saslCallID)), 4, nil)
	_, err := conn.Write(remote.AppendSized(nil, protowire.AppendBytes(protowire.AppendBytes(nil, header), message)))
	return err
}

// receiveSASL reads an RpcSaslProto after its RpcResponseHeaderProto.
func receiveSASL(conn net.Conn) (state uint64, token []byte, err error) {
	packet, err := remote.ReadSized(conn)
	if err != nil {
		return 0, nil, err
	}
	header, rest := nextMessage(packet)
	if err := headerError(header, conn.RemoteAddr()); err != nil {
		return 0, nil, err
	}
	message, _ := nextMessage(rest)
	if message == nil {
		return 0, nil, errors.New("the namenode's answer is malformed")
	}
	return message[2].number, message[3].bytes, nil
}

// headerError returns the failure that an RpcResponseHeaderProto reports, if any.
func headerError(header map[protowire.Number]field, namenode net.Addr) error {
	status, class := header[2].number, string(header[4].bytes)
	reason, _ := remote.Reason(string(header[5].bytes))
	switch {
	case status == 0:
		return nil
	case class == "org.apache.hadoop.ipc.StandbyException" || class == "org.apache.hadoop.ipc.RetriableException":
		return errors.New(reason)
	}
	return hiveerr.New(hiveerr.Permission, "access denied: the namenode at %s did not accept the user: %s", namenode, reason)
}

type field struct {
	number uint64
	bytes  []byte
}

// nextMessage reads a message that follows its length. It gives nil for a malformed one.
func nextMessage(packet []byte) (fields map[protowire.Number]field, rest []byte) {
	message, length := protowire.ConsumeBytes(packet)
	if length < 0 {
		return nil, nil
	}
	fields = map[protowire.Number]field{}
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, nil
		}
		var value field
		if _, _, tag := protowire.ConsumeTag(message); kind == protowire.BytesType {
			value.bytes, _ = protowire.ConsumeBytes(message[tag:])
		} else {
			value.number, _ = protowire.ConsumeVarint(message[tag:])
		}
		fields[number], message = value, message[size:]
	}
	return fields, packet[length:]
}

// unauthenticated notices when a namenode's first reply demands Kerberos, which the library takes for one out of sequence.
type unauthenticated struct {
	net.Conn
	client *client
	first  *bytes.Reader
}

func (u *unauthenticated) Read(p []byte) (int, error) {
	if u.first == nil {
		packet, err := remote.ReadSized(u.Conn)
		if err != nil {
			return 0, err
		}
		const fatal = 2
		if header, _ := nextMessage(packet); header[2].number == fatal && bytes.HasSuffix(header[4].bytes, []byte("AccessControlException")) {
			u.client.refusal.Store(hiveerr.New(hiveerr.Permission, "%w; see option %s", headerError(header, u.RemoteAddr()), options.HadoopAuthentication.Key))
		}
		u.first = bytes.NewReader(remote.AppendSized(nil, packet))
	}
	if u.first.Len() > 0 {
		return u.first.Read(p)
	}
	return u.Conn.Read(p)
}
