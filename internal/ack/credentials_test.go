package ack

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"poolkeeper.dev/poolkeeper/internal/ack/wire"
	"poolkeeper.dev/poolkeeper/internal/acksim"
)

const roleARN = "acs:ram::2002:role/poolkeeper"

func withRole(id Identity) Identity {
	id.RoleARN = roleARN
	return id
}

func simulated(id Identity) acksim.Key {
	return acksim.Key{ID: id.AccessKeyID, Secret: id.AccessKeySecret, Token: id.SecurityToken}
}

func grantSession(w http.ResponseWriter, keyID string, now time.Time) {
	fmt.Fprintf(w, `{"Credentials":{"AccessKeyId":%q,"AccessKeySecret":"s","SecurityToken":"t","Expiration":%q}}`,
		keyID, now.Add(time.Hour).UTC().Format(time.RFC3339))
}

func writeFile(t *testing.T, path, content string) {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// calledAs makes a call and returns the account that the simulator took it for.
func calledAs(t *testing.T, sim *acksim.Sim, client *Client) string {
	t.Helper()
	if _, err := client.Quota(t.Context()); err != nil {
		t.Fatal(err)
	}
	calls := sim.Calls()
	return calls[len(calls)-1].Account
}

func TestKeysWorkAsPeopleSaveThem(t *testing.T) {
	sim, _ := seededSim()
	sim.AddKey(simulated(canaryKey))
	clients := serve(t, sim, Options{})
	for _, id := range []Identity{simKey, canaryKey, {AccessKeyID: "\uFEFF" + simKey.AccessKeyID + "\r\n", AccessKeySecret: simKey.AccessKeySecret + "\n", SecurityToken: "\n"}} {
		if account := calledAs(t, sim, must(clients.For(id, region))); account != acksim.DefaultAccount {
			t.Errorf("called as %s", account)
		}
	}
	for _, id := range []Identity{{AccessKeyID: "unknown", AccessKeySecret: "s"}, {AccessKeyID: simKey.AccessKeyID, AccessKeySecret: "wrong"}} {
		client := must(clients.For(id, region))
		if first, second := wantClass(t, errOf(client.Quota(t.Context())), wire.Denied), errOf(client.Quota(t.Context())); first.Error() != second.Error() {
			t.Errorf("a repeat reads differently:\n%v\n%v", first, second)
		}
	}
}

func TestBrokenIdentityNeverBecomesTheProcessesOwn(t *testing.T) {
	clients := serve(t, answer(200, ""), Options{})
	for _, id := range []Identity{
		{AccessKeyID: "id"}, {AccessKeySecret: "s"}, {SecurityToken: "t"}, {AccessKeyID: "\n", AccessKeySecret: " "},
		{AccessKeyID: "i\nd", AccessKeySecret: "s"}, {RoleARN: "poolkeeper"}, {ExternalID: "x"},
	} {
		wantClass(t, errOf(clients.For(id, region)), wire.Denied)
	}
}

func TestRoleIsAssumedOnceAndAgainWhenItsTokenIsRefused(t *testing.T) {
	sim, _ := seededSim()
	sim.AddRole(acksim.Role{ARN: roleARN, ExternalID: "a b&c"})
	clients := serve(t, sim, Options{})
	id := withRole(simKey)
	if refused := wantClass(t, errOf(must(clients.For(id, region)).Quota(t.Context())), wire.Denied); !strings.Contains(refused.Message, roleARN) {
		t.Errorf("the role is not named in %v", refused)
	}

	id.ExternalID = "a b&c"
	client := must(clients.For(id, region))
	sim.ResetCalls()
	var group sync.WaitGroup
	for range 10 {
		group.Go(func() { must(client.Quota(t.Context())) })
	}
	group.Wait()
	if account := calledAs(t, sim, client); account != "2002" || len(sim.Calls("AssumeRole")) != 1 {
		t.Errorf("called as %s after %d AssumeRole calls", account, len(sim.Calls("AssumeRole")))
	}

	sim.ExpireTokens()
	wantClass(t, errOf(client.Quota(t.Context())), wire.Denied)
	remove := sim.Inject(acksim.Fault{Action: "AssumeRole"})
	wantClass(t, errOf(client.Quota(t.Context())), wire.Transient)
	remove()
	calledAs(t, sim, client)
}

func TestSessionIsRenewedAheadOfExpiryAndAHungSTSBlocksNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sessions atomic.Int32
		var signedBy string
		unblock := make(chan struct{})
		clients := must(NewClients(Options{Transport: inProcess{http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Acs-Action") != "AssumeRole" {
				signedBy = r.Header.Get("X-Acs-Accesskey-Id")
				return
			}
			number := sessions.Add(1)
			if number == 3 {
				<-unblock
			}
			grantSession(w, fmt.Sprint("session", number), time.Now())
		})}}))
		client := must(clients.For(withRole(simKey), region))
		for _, step := range []struct {
			after time.Duration
			want  string
		}{{0, "session1"}, {49 * time.Minute, "session1"}, {2 * time.Minute, "session1"}, {0, "session2"}, {51 * time.Minute, "session2"}, {time.Minute, "session2"}} {
			time.Sleep(step.after)
			must(client.Write(t.Context(), wire.DeletePool(somePool)))
			synctest.Wait()
			if signedBy != step.want {
				t.Fatalf("after %v more: signed by %s, want %s", step.after, signedBy, step.want)
			}
		}

		time.Sleep(10 * time.Minute)
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantClass(t, errOf(client.Write(ctx, wire.DeletePool(somePool))), wire.Transient)
		must(must(clients.For(withRole(canaryKey), region)).Write(t.Context(), wire.DeletePool(somePool)))
		if time.Since(start) != time.Second {
			t.Errorf("took %v", time.Since(start))
		}
		close(unblock)
	})
}

func TestRRSAFollowsTheTokenFileAndCanAssumeARole(t *testing.T) {
	const podRole = "acs:ram::3003:role/pod"
	tokenFile := filepath.Join(t.TempDir(), "token")
	t.Setenv("ALIBABA_CLOUD_ROLE_ARN", podRole)
	t.Setenv("ALIBABA_CLOUD_OIDC_PROVIDER_ARN", "acs:ram::3003:oidc-provider/ack-rrsa-c1")
	t.Setenv("ALIBABA_CLOUD_OIDC_TOKEN_FILE", tokenFile)
	sim, _ := seededSim()
	sim.AddRole(acksim.Role{ARN: podRole, OIDCToken: "fresh"})
	sim.AddRole(acksim.Role{ARN: roleARN, TrustedAccount: "3003"})
	clients := serve(t, sim, Options{})
	own := must(clients.For(Identity{}, region))

	wantClass(t, errOf(own.Quota(t.Context())), wire.Denied)
	writeFile(t, tokenFile, "stale")
	wantClass(t, errOf(own.Quota(t.Context())), wire.Denied)
	writeFile(t, tokenFile, "fresh\n")
	if first, second := calledAs(t, sim, own), calledAs(t, sim, must(clients.For(withRole(Identity{}), region))); first != "3003" || second != "2002" {
		t.Errorf("called as %s, and with a role as %s", first, second)
	}

	quoting := must(serve(t, refuseWith(func(r *http.Request) string { return r.FormValue("OIDCToken") }), Options{}).For(Identity{}, region))
	if err := errOf(quoting.Quota(t.Context())); strings.Contains(err.Error(), "fresh") {
		t.Errorf("the token leaked: %v", err)
	}
}

func TestOwnKeysComeFromTheEnvironment(t *testing.T) {
	t.Setenv("ALIBABA_CLOUD_ACCESS_KEY_ID", simKey.AccessKeyID)
	t.Setenv("ALIBABA_CLOUD_ACCESS_KEY_SECRET", simKey.AccessKeySecret+"\n")
	sim, _ := seededSim()
	if account := calledAs(t, sim, must(serve(t, sim, Options{}).For(Identity{}, region))); account != acksim.DefaultAccount {
		t.Errorf("called as %s", account)
	}
}

func TestSDKChainIsRebuiltAfterAFailure(t *testing.T) {
	profile := filepath.Join(t.TempDir(), "config.json")
	t.Setenv("ALIBABA_CLOUD_CLI_PROFILE_DISABLED", "false")
	t.Setenv("ALIBABA_CLOUD_CONFIG_FILE", profile)
	sim, _ := seededSim()
	client := must(serve(t, sim, Options{}).For(Identity{}, region))

	writeFile(t, profile, `{"access_key_secret": "canary"`)
	if failure := wantClass(t, errOf(client.Quota(t.Context())), wire.Denied); strings.Contains(failure.Error(), "canary") {
		t.Errorf("the profile leaked: %v", failure)
	}
	writeFile(t, profile, fmt.Sprintf(`{"current":"p","profiles":[{"name":"p","mode":"AK","access_key_id":%q,"access_key_secret":%q}]}`,
		simKey.AccessKeyID, simKey.AccessKeySecret))
	calledAs(t, sim, client)
}

func TestOutageOfAWorkingCredentialSourceIsTransient(t *testing.T) {
	var down atomic.Bool
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		// About to expire, so that the SDK asks every time.
		fmt.Fprintf(w, `{"AccessKeyId":%q,"AccessKeySecret":%q,"SecurityToken":%q,"Expiration":%q}`,
			canaryKey.AccessKeyID, canaryKey.AccessKeySecret, canaryKey.SecurityToken, time.Now().UTC().Format(time.RFC3339))
	}))
	defer source.Close()
	t.Setenv("ALIBABA_CLOUD_CREDENTIALS_URI", source.URL)
	sim, _ := seededSim()
	sim.AddKey(simulated(canaryKey))
	clock := clocktesting.NewFakeClock(time.Now())
	client := must(serve(t, sim, Options{Clock: clock}).For(Identity{}, region))

	calledAs(t, sim, client)
	down.Store(true)
	clock.Step(3 * time.Minute)
	wantClass(t, errOf(client.Quota(t.Context())), wire.Transient)
	down.Store(false)
	calledAs(t, sim, client)
}
