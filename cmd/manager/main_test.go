package main

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.dev/poolkeeper/internal/controller"
)

func TestTheCacheHoldsNothingOfASecretsValues(t *testing.T) {
	secret := controller.SecretMetadata()
	secret.Name, secret.Annotations = "theirs", map[string]string{corev1.LastAppliedConfigAnnotation: `{"stringData": {"key": "hunter2"}}`}
	cached, err := slim(secret)
	if text := fmt.Sprint(cached); err != nil || strings.Contains(text, "hunter2") || !strings.Contains(text, "theirs") {
		t.Errorf("cached %s, %v", text, err)
	}
}
