// Package kubeconfig checks the kubeconfigs that ACK issues and converts them for other tools. It is pure.
package kubeconfig

import (
	"encoding/json"
	"errors"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Parse reads a kubeconfig that must carry everything it needs. One that runs a program or names a
// file is refused, since the operator and whoever reads the Secret would run or read it with their
// own rights. Errors never quote the text, which holds a private key.
func Parse(text string) (*clientcmdapi.Config, error) {
	config, err := clientcmd.Load([]byte(text))
	if err != nil {
		return nil, errors.New("the text is not a kubeconfig")
	}
	for _, user := range config.AuthInfos {
		switch {
		case user.Exec != nil:
			return nil, errors.New("the kubeconfig runs a program (exec)")
		case user.AuthProvider != nil:
			return nil, errors.New("the kubeconfig uses an auth-provider")
		}
	}
	for _, path := range clientcmd.GetConfigFileReferences(config) {
		if *path != "" {
			return nil, errors.New("the kubeconfig names a file")
		}
	}
	if _, _, err := current(config); err != nil {
		return nil, err
	}
	return config, nil
}

func current(config *clientcmdapi.Config) (*clientcmdapi.Cluster, *clientcmdapi.AuthInfo, error) {
	context := config.Contexts[config.CurrentContext]
	if context == nil {
		return nil, nil, errors.New("the kubeconfig has no current context")
	}
	cluster, user := config.Clusters[context.Cluster], config.AuthInfos[context.AuthInfo]
	switch {
	case cluster == nil || cluster.Server == "":
		return nil, nil, errors.New("the kubeconfig's current context has no server")
	case user == nil:
		return nil, nil, errors.New("the kubeconfig's current context has no user")
	}
	return cluster, user, nil
}

type argoConfig struct {
	BearerToken string  `json:"bearerToken,omitempty"`
	TLS         argoTLS `json:"tlsClientConfig"`
}

type argoTLS struct {
	Insecure   bool   `json:"insecure"`
	ServerName string `json:"serverName,omitempty"`
	CAData     []byte `json:"caData,omitempty"`
	CertData   []byte `json:"certData,omitempty"`
	KeyData    []byte `json:"keyData,omitempty"`
}

// ArgoCD returns the data of an Argo CD cluster Secret for the current context, shown in Argo CD as name.
func ArgoCD(name string, config *clientcmdapi.Config) (map[string][]byte, error) {
	cluster, user, err := current(config)
	if err != nil {
		return nil, err
	}
	access, err := json.Marshal(argoConfig{
		BearerToken: user.Token,
		TLS: argoTLS{
			Insecure:   cluster.InsecureSkipTLSVerify,
			ServerName: cluster.TLSServerName,
			CAData:     cluster.CertificateAuthorityData,
			CertData:   user.ClientCertificateData,
			KeyData:    user.ClientKeyData,
		},
	})
	if err != nil {
		return nil, err
	}
	return map[string][]byte{"name": []byte(name), "server": []byte(cluster.Server), "config": access}, nil
}
