package main

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// Where and how the next client connects.
var connection = []kgo.Opt{seeds(os.Args[1])}

func seeds(list string) kgo.Opt {
	return kgo.SeedBrokers(strings.Split(list, ",")...)
}

// The library has no settings by name, so these are librdkafka's, for SCRAM-SHA-512 over TLS.
func optionsOf(settings map[string]string) []kgo.Opt {
	authority, err := os.ReadFile(settings["ssl.ca.location"])
	must(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	login := scram.Auth{User: settings["sasl.username"], Pass: settings["sasl.password"]}
	return []kgo.Opt{
		seeds(settings["bootstrap.servers"]),
		kgo.DialTLSConfig(&tls.Config{RootCAs: roots}),
		kgo.SASL(login.AsSha512Mechanism()),
	}
}
