package testenv_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"poolkeeper.dev/poolkeeper/internal/testenv"
)

func TestControlPlaneIgnoresTheUsersCluster(t *testing.T) {
	t.Setenv("USE_EXISTING_CLUSTER", "true")
	t.Setenv("KUBECONFIG", t.TempDir()+"/missing")
	env := testenv.New(t, testenv.Options{NoCRDs: true, Controllers: true})
	if !strings.HasPrefix(env.Config.Host, "https://127.0.0.1:") {
		t.Errorf("the API server is at %s, want loopback", env.Config.Host)
	}

	// Only the controller manager makes this account.
	namespace := env.Namespace(t)
	testenv.Eventually(t, func() error {
		_, err := env.Kubectl("get", "serviceaccount", "default", "--namespace", namespace)
		return err
	})
}

func TestProgramsSeeNoneOfTheUsersSettings(t *testing.T) {
	t.Setenv("ALIBABA_CLOUD_ACCESS_KEY_ID", "users-own")
	t.Setenv("KUBECONFIG", "users-own")
	t.Setenv("HTTPS_PROXY", "users-own")
	t.Setenv("HOME", "/users-own")
	out, err := testenv.Command{Path: "env", Env: []string{"GIVEN=1"}}.Output()
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(out, "users-own") {
		t.Errorf("the user's settings leaked:\n%s", out)
	}
	for _, want := range []string{"GIVEN=1", "ALIBABA_CLOUD_ECS_METADATA_DISABLED=true", "PATH=" + os.Getenv("PATH")} {
		if !strings.Contains(out, want+"\n") {
			t.Errorf("the environment lacks %s:\n%s", want, out)
		}
	}
}

func TestStopReportsAnUncleanExit(t *testing.T) {
	script := `trap 'exit 3' TERM; echo up; while :; do sleep 0.05; done`
	process, err := testenv.Command{Path: "sh", Args: []string{"-c", script}}.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer process.Kill()
	testenv.Eventually(t, func() error {
		if logs := process.Logs(); logs != "up\n" {
			return fmt.Errorf("the log is %q", logs)
		}
		return nil
	})
	if err := process.Stop(); err == nil || err.Error() != "exit status 3" {
		t.Errorf("Stop() = %v, want exit status 3", err)
	}
}

func TestPollGivesUpWithTheLastError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	notYet := errors.New("not yet")
	if err := testenv.Poll(ctx, func() error { return notYet }); !errors.Is(err, notYet) {
		t.Errorf("Poll() = %v, want it to wrap %v", err, notYet)
	}
}
