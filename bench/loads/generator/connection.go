package main

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	clientID      = "load"
	maxReplyBytes = 128 << 20
	retryBackoff  = 10 * time.Millisecond
)

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))

// One goroutine may send while another receives.
type connection struct {
	socket net.Conn
	reader *bufio.Reader
	// Both are reused: what a reply points to lasts until the next one.
	request, reply []byte
	// Correlation ids.
	sent, received int32
}

func dial(j job, address string) *connection {
	socket, err := net.Dial("tcp", address)
	must(err)
	if j.TrustedCertificate != "" {
		socket = secured(socket, j.TrustedCertificate)
	}
	return &connection{socket: socket, reader: bufio.NewReader(socket)}
}

func secured(plain net.Conn, trustedCertificate string) net.Conn {
	roots := x509.NewCertPool()
	require(roots.AppendCertsFromPEM([]byte(trustedCertificate)), "the trusted certificate is not PEM")
	socket := tls.Client(plain, &tls.Config{
		RootCAs:                     roots,
		ServerName:                  "localhost",
		MinVersion:                  tls.VersionTLS13,
		DynamicRecordSizingDisabled: true,
	})
	must(socket.Handshake())
	suite := socket.ConnectionState().CipherSuite
	require(suite == tls.TLS_AES_128_GCM_SHA256, "the broker chose %s", tls.CipherSuiteName(suite))
	return socket
}

func (c *connection) write() {
	_, err := c.socket.Write(c.request)
	must(err)
}

func (c *connection) receive(reply kmsg.Response) {
	prefix, err := c.reader.Peek(4)
	must(err)
	size := 4 + int(binary.BigEndian.Uint32(prefix))
	if size < 9 || size > maxReplyBytes {
		fail("a reply has %d bytes", size)
	}
	if size > len(c.reply) {
		c.reply = make([]byte, 2*size)
	}
	_, err = io.ReadFull(c.reader, c.reply[:size])
	must(err)
	c.received++
	if id := int32(binary.BigEndian.Uint32(c.reply[4:])); id != c.received {
		fail("expected the reply to request %d, got that to %d", c.received, id)
	}
	body := c.reply[8:size]
	if reply.IsFlexible() && reply.Key() != kmsg.ApiVersions.Int16() {
		// The header's tagged fields, of which none is defined.
		body = body[1:]
	}
	must(reply.ReadFrom(body))
}

func ask[Reply kmsg.Response](c *connection, request kmsg.Request, version int16) Reply {
	request.SetVersion(version)
	c.sent++
	c.request = formatter.AppendRequest(c.request[:0], request, c.sent)
	c.write()
	reply := request.ResponseKind()
	c.receive(reply)
	return reply.(Reply)
}

func accept(api string, errorCode int16) {
	if errorCode != 0 {
		fail("%s failed: %v", api, kerr.ErrorForCode(errorCode))
	}
}

// Repeats `attempt` for as long as it gives an error that clients retry.
func persist(api string, attempt func() (errorCode int16)) {
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(retryBackoff) {
		code := attempt()
		mayPass := code == kerr.ConcurrentTransactions.Code || kerr.IsRetriable(kerr.ErrorForCode(code))
		if !mayPass || time.Now().After(deadline) {
			accept(api, code)
			return
		}
	}
}
