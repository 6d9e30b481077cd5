package fields

import (
	"encoding/base64"
	"strings"

	"poolkeeper.dev/poolkeeper/api/v1alpha1"
)

// PoolSecretRefs lists the Secret values that the settings refer to.
func PoolSecretRefs(s v1alpha1.PoolSettings) []v1alpha1.SecretKeyReference {
	var refs []v1alpha1.SecretKeyReference
	for _, ref := range []*v1alpha1.SecretKeyReference{
		s.ScalingGroup.LoginPasswordSecretRef, s.KubernetesConfig.UserDataSecretRef, s.KubernetesConfig.PreUserDataSecretRef,
	} {
		if ref != nil {
			refs = append(refs, *ref)
		}
	}
	return refs
}

// password drops the line end that a Secret made from a file has.
func (c *poolComparison) password(ref *v1alpha1.SecretKeyReference) *string {
	if ref == nil {
		return nil
	}
	return new(strings.TrimRight(c.Secrets[*ref].Value, "\r\n"))
}

// settleScripts puts each script in its plain field, in base64: that is what ACK takes, and a script need not be text.
func (c *poolComparison) settleScripts() {
	k := &c.want.KubernetesConfig
	k.UserData = c.script(pathUserData, k.UserData, k.UserDataBase64, k.UserDataSecretRef)
	k.PreUserData = c.script(pathPreUserData, k.PreUserData, k.PreUserDataBase64, k.PreUserDataSecretRef)
}

func (c *poolComparison) script(path string, text, encoded *string, ref *v1alpha1.SecretKeyReference) *string {
	switch {
	case text != nil:
		return encodeScript(*text)
	case encoded != nil:
		if script, ok := decodeScript(*encoded); ok {
			return encodeScript(script)
		}
		c.refuse(path+"Base64", "is not base64; put plain text in "+path)
		c.unknown = append(c.unknown, path)
	case ref != nil:
		if script, ok := c.readSecret(path, *ref); ok {
			return encodeScript(script)
		}
	}
	return nil
}

func encodeScript(script string) *string {
	return new(base64.StdEncoding.EncodeToString([]byte(script)))
}

// decodeScript takes base64 with or without padding, and folded over lines.
func decodeScript(encoded string) (string, bool) {
	script, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(encoded), ""), "="))
	return string(script), err == nil
}

// foundScript allows for old pools, which hold their script unencoded.
func foundScript(stored *string) *string {
	if stored == nil {
		return nil
	}
	if script, ok := decodeScript(*stored); ok {
		return encodeScript(script)
	}
	return encodeScript(*stored)
}
