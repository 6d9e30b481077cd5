package ack

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
)

// Identity says whom to call as.
type Identity struct {
	// With all three empty it is the process's own identity: RRSA or the SDK's chain.
	AccessKeyID, AccessKeySecret, SecurityToken string
	// RoleARN, if set, is assumed on top of that.
	RoleARN, ExternalID string
}

var (
	roleARNPattern = regexp.MustCompile(`^acs:ram::([0-9]{1,32}):role/[\w.@/-]{1,128}$`)
	keyPattern     = regexp.MustCompile(`^[!-~]+$`)
)

// String keeps the keys out of anything that prints an Identity.
func (id Identity) String() string { return id.account() }

func (id Identity) own() bool { return id.withoutRole() == Identity{} }

func (id Identity) withoutRole() Identity {
	id.RoleARN, id.ExternalID = "", ""
	return id
}

// cleaned drops the white space that shells and editors leave around values, and checks what remains.
func (id Identity) cleaned() (Identity, error) {
	own := id.own() // before trimming: blank keys must not turn into the process's identity
	for _, value := range []*string{&id.AccessKeyID, &id.AccessKeySecret, &id.SecurityToken, &id.RoleARN, &id.ExternalID} {
		*value = strings.TrimSpace(strings.TrimPrefix(*value, "\uFEFF"))
	}
	var problem string
	switch {
	case !own && (id.AccessKeyID == "" || id.AccessKeySecret == ""):
		problem = "both an access key id and its secret are needed"
	case !own && !keyPattern.MatchString(id.AccessKeyID+id.AccessKeySecret+id.SecurityToken):
		problem = "the access key or token holds a space, a line break or a character outside ASCII"
	case id.RoleARN != "" && !roleARNPattern.MatchString(id.RoleARN):
		problem = "the role ARN must look like acs:ram::123456789012:role/name"
	case id.RoleARN == "" && id.ExternalID != "":
		problem = "an external id needs a role ARN"
	default:
		return id, nil
	}
	return Identity{}, &wire.Error{Action: "Credentials", Class: wire.Denied, Message: problem}
}

// account names the account as far as it can be known without a call. A key does not show its account.
func (id Identity) account() string {
	if role := roleARNPattern.FindStringSubmatch(id.RoleARN); role != nil {
		return role[1]
	}
	if id.own() {
		return "own"
	}
	sum := sha256.Sum256([]byte(id.AccessKeyID))
	return "key-" + hex.EncodeToString(sum[:8])
}

func (id Identity) keys() keys {
	return keys{id: id.AccessKeyID, secret: id.AccessKeySecret, token: id.SecurityToken}
}
