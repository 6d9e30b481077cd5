#!/usr/bin/env bash
# fetch.sh DIR PROGRAM...: makes each program available as DIR/bin/PROGRAM.
#
# Kubernetes programs come from KUBEBUILDER_ASSETS when it has them. Otherwise a
# program comes from conda-forge when micromamba is installed, and failing that
# through Go: setup-envtest for its bundle, a build from source for the rest.
# conda-forge has no promtool, so that one comes from Debian's package if it can.
set -euo pipefail

kubernetes=1.34.3
etcd=3.4.16
recent_etcd=3.6.5 # for the benchmark; conda-forge has none this new
helm=4.2.0
golangci_lint=2.12.2
actionlint=1.7.12
prometheus=0.305.0 # Prometheus 3.5, as Go numbers it
setup_envtest=0.25.3

mkdir -p "$1/bin"
cache=$(cd "$1" && pwd)
shift

# from_conda PROGRAM PACKAGE=VERSION
from_conda() {
  local prefix=$cache/conda/${2/=/-}
  if [ ! -x "$prefix/bin/$1" ]; then
    echo "Fetching $2 from conda-forge"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$2"
  fi
  ln -sf "$prefix/bin/$1" "$cache/bin/$1"
}

# from_envtest PROGRAM
from_envtest() {
  local bundle
  echo "Fetching $1 with setup-envtest"
  bundle=$(go run "sigs.k8s.io/controller-runtime/tools/setup-envtest@v$setup_envtest" \
    use "${kubernetes%.*}.x" --bin-dir "$cache/envtest" --print path)
  ln -sf "$bundle/$1" "$cache/bin/$1"
}

# from_source PROGRAM MODULE VERSION [PACKAGE] builds MODULE/cmd/PROGRAM, or PACKAGE. `go install`
# refuses modules with replace directives, so the build gets a module of its own.
from_source() (
  echo "Building $1 $3 from source; this takes a few minutes, once"
  mkdir -p "$cache/source/$1"
  cd "$cache/source/$1"
  export GOWORK=off
  rm -f go.mod
  go mod init build 2>/dev/null
  local replaces=
  if [ "$2" = k8s.io/kubernetes ]; then
    # Kubernetes finds its libraries in its own tree; they are published as v0.
    # Until they are replaced, a module that requires it cannot be loaded.
    replaces=$(sed -n "s|^\(.*\) => ./staging/.*|replace \1 => \1 v0.${kubernetes#1.}|p" \
      "$(go list -m -f '{{.GoMod}}' "$2@$3")")
  fi
  printf 'require %s %s\n%s\n' "$2" "$3" "$replaces" >>go.mod
  go build -mod=mod -o "$cache/bin/$1" "${4:-$2/cmd/$1}"
)

# from_debian unpacks promtool, since installing its package can start a server.
from_debian() (
  command -v apt-get >/dev/null || return
  rm -rf "$cache/debian" && mkdir "$cache/debian" && cd "$cache/debian" || return
  echo "Fetching promtool with apt-get"
  { apt-get download promtool || apt-get download prometheus; } >/dev/null 2>&1 &&
    dpkg --extract ./*.deb . && mv usr/bin/promtool "$cache/bin/"
)

fetch() {
  local package fallback
  case $1 in
    etcd) package=etcd=$etcd fallback=(from_envtest "$1") ;;
    recent-etcd)
      package=etcd=$recent_etcd fallback=(from_source "$1" go.etcd.io/etcd/server/v3 "v$recent_etcd" go.etcd.io/etcd/server/v3) ;;
    kube-apiserver) package=kubernetes-server=$kubernetes fallback=(from_envtest "$1") ;;
    kubectl) package=kubernetes-client=$kubernetes fallback=(from_envtest "$1") ;;
    kube-controller-manager | kube-scheduler)
      package=kubernetes-server=$kubernetes fallback=(from_source "$1" k8s.io/kubernetes "v$kubernetes") ;;
    helm) package=kubernetes-helm=$helm fallback=(from_source "$1" helm.sh/helm/v4 "v$helm") ;;
    golangci-lint)
      package=golangci-lint=$golangci_lint fallback=(from_source "$1" github.com/golangci/golangci-lint/v2 "v$golangci_lint") ;;
    actionlint) package=actionlint=$actionlint fallback=(from_source "$1" github.com/rhysd/actionlint "v$actionlint") ;;
    promtool) package=promtool=$prometheus fallback=(from_source "$1" github.com/prometheus/prometheus "v$prometheus") ;;
    *) echo "fetch.sh: no source is known for $1" >&2 && return 1 ;;
  esac

  # The stamp says where the program came from, so that a new version, or
  # another KUBEBUILDER_ASSETS, replaces it.
  local stamp=$cache/bin/.$1.source source=$package
  if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
    if [ -x "$KUBEBUILDER_ASSETS/$1" ]; then
      source=$(cd "$KUBEBUILDER_ASSETS" && pwd)/$1
    elif [ "${fallback[0]}" = from_envtest ]; then
      echo "KUBEBUILDER_ASSETS is $KUBEBUILDER_ASSETS, which has no $1. Correct it, or unset it to have $1 fetched." >&2
      return 1
    fi
  fi
  if [ -x "$cache/bin/$1" ] && [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$source" ]; then return; fi
  if [ "$source" = "$cache/bin/$1" ]; then return; fi

  rm -f "$cache/bin/$1"
  if [ "$source" != "$package" ]; then
    ln -s "$source" "$cache/bin/$1"
  elif [ "$1" = promtool ]; then
    from_debian || "${fallback[@]}"
  elif [ "$1" != recent-etcd ] && command -v micromamba >/dev/null; then
    from_conda "$1" "$package"
  else
    "${fallback[@]}"
  fi
  [ -x "$cache/bin/$1" ] || { echo "fetch.sh: $source did not provide $1" >&2 && return 1; }
  echo "$source" >"$stamp"
}

for program in "$@"; do fetch "$program"; done
