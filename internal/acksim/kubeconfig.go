package acksim

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"slices"
	"time"
)

const kubeconfigTemplate = `apiVersion: v1
kind: Config
current-context: %[1]s
clusters:
- name: kubernetes
  cluster:
    server: %[2]s
    certificate-authority-data: %[3]s
contexts:
- name: %[1]s
  context:
    cluster: kubernetes
    user: %[1]s
users:
- name: %[1]s
  user:
    client-certificate-data: %[3]s
    client-key-data: %[4]s
`

func (s *Sim) issueKubeconfig(r *request) (any, error) {
	c := r.cluster
	if slices.Contains([]string{stateInitial, stateFailed, stateDeleting, stateDeleteFailed, stateDeleted}, c.state) {
		return nil, c.admit()
	}
	if err := within(r.query, "TemporaryDurationMinutes", 15, 4320); err != nil {
		return nil, err
	}
	expires := s.now.AddDate(3, 0, 0)
	if minutes := num(r.query, "TemporaryDurationMinutes"); minutes > 0 {
		expires = s.now.Add(time.Duration(minutes) * time.Minute)
	}
	reply := doc{"expiration": expires.UTC().Format(time.RFC3339)}
	if s.attached(c.id) {
		// The comment makes the bytes differ, as a new certificate would.
		reply["config"] = "# " + r.id + "\n" + string(s.workload.Kubeconfig())
		return reply, nil
	}
	network := "private"
	if !flag(r.query, "PrivateIpAddress") {
		if network = "public"; !c.publicEndpoint {
			return nil, refuse("Simulated.NoPublicEndpoint", "cluster %s has no public endpoint", c.id)
		}
	}
	cert, key, err := selfSigned(r.account.id, s.now, expires)
	reply["config"] = fmt.Sprintf(kubeconfigTemplate, "user-"+c.id, s.endpoint(c, network), cert, key)
	return reply, err
}

// selfSigned returns a new certificate and its key, each as PEM inside base64.
func selfSigned(name string, from, until time.Time) (cert, key string, err error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", "", err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: from, NotAfter: until, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(private)
	wrap := func(kind string, der []byte) string {
		return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return wrap("CERTIFICATE", certDER), wrap("PRIVATE KEY", keyDER), cmp.Or(certErr, keyErr)
}
