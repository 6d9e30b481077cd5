apiVersion: v2
name: poolkeeper
description: Keeps Alibaba Cloud ACK clusters and node pools as their Kubernetes objects declare them
type: application
# `make dist` replaces both versions with the release's.
version: 0.0.0-dev
appVersion: dev
kubeVersion: ">=1.30.0-0"
keywords: [alibaba, ack, nodepool, operator]
