package kubeconfig

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const issued = `apiVersion: v1
kind: Config
current-context: admin
clusters:
- name: prod
  cluster:
    server: https://127.0.0.1:6443
    certificate-authority-data: Y2E=
contexts:
- name: admin
  context: {cluster: prod, user: admin}
users:
- name: admin
  user:
    client-certificate-data: Y2VydA==
    client-key-data: cHJpdmF0ZQ==
`

func TestAnIssuedKubeconfigConvertsToArgoCDsFormat(t *testing.T) {
	config, err := Parse(issued)
	if err != nil {
		t.Fatal(err)
	}
	got, err := ArgoCD("prod", config)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string][]byte{
		"name":   []byte("prod"),
		"server": []byte("https://127.0.0.1:6443"),
		"config": []byte(`{"tlsClientConfig":{"insecure":false,"caData":"Y2E=","certData":"Y2VydA==","keyData":"cHJpdmF0ZQ=="}}`),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAKubeconfigThatIsNotSelfContainedIsRefusedWithoutQuotingIt(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(issued, from, to, 1) }
	for name, c := range map[string]struct{ text, want string }{
		"exec":              {issued + "    exec: {command: helper}\n", "exec"},
		"exec, unused user": {issued + "- name: other\n  user: {exec: {command: helper}}\n", "exec"},
		"auth provider":     {issued + "    auth-provider: {name: oidc}\n", "auth-provider"},
		"token file":        {issued + "    tokenFile: token\n", "names a file"},
		"key file":          {issued + "    client-key: key.pem\n", "names a file"},
		"certificate file":  {issued + "    client-certificate: cert.pem\n", "names a file"},
		"CA file":           {edit("certificate-authority-data", "certificate-authority"), "names a file"},
		"empty":             {"", "no current context"},
		"no server":         {edit("cluster: prod,", "cluster: gone,"), "no server"},
		"no user":           {edit("user: admin}", "user: gone}"), "no user"},
		"wrong shape":       {edit("kind: Config", "kind: cHJpdmF0ZQ=="), "not a kubeconfig"},
	} {
		_, err := Parse(c.text)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "cHJpdmF0ZQ") {
			t.Errorf("%s: got %v, want an error about %q", name, err, c.want)
		}
	}
}
