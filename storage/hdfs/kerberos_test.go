package hdfs

import (
	"bytes"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

func FuzzSASLMessage(f *testing.F) {
	f.Add(protowire.AppendBytes(nil, saslMessage(saslChallenge, []byte("token"))))
	f.Fuzz(func(t *testing.T, packet []byte) {
		read, _ := nextMessage(packet)
		again := parse(saslMessage(read.numbers[2], read.text(3)))
		if again.numbers[2] != read.numbers[2] || !bytes.Equal(again.text(3), read.text(3)) {
			t.Errorf("%v came back as %v", read, again)
		}
	})
}
