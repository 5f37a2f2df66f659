package cluster

import (
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
)

// Anyone who can connect sees the public key, and could try secrets against it at leisure. This slows that.
const secretRounds = 100_000

var errWrongSecret = errors.New("it has another secret; give every node the same --cluster-secret")

// trust returns TLS settings for both ends of a connection. Every node derives the same
// key from the secret, and accepts only a peer that proves that it has that key.
func trust(secret string) (*tls.Config, error) {
	seed, err := pbkdf2.Key(sha256.New, secret, []byte("laurel cluster"), secretRounds, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	public := key.Public().(ed25519.PublicKey)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, key)
	return &tls.Config{
		MinVersion:         tls.VersionTLS13,
		Certificates:       []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:         tls.RequireAnyClientCert,
		InsecureSkipVerify: true, // names and dates prove nothing here; the key does
		VerifyConnection: func(c tls.ConnectionState) error {
			if !public.Equal(c.PeerCertificates[0].PublicKey) {
				return errWrongSecret
			}
			return nil
		},
	}, err
}
