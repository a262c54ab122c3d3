version: "2"

run:
  timeout: 15m
  build-tags: [release, upgrade, corpus, flux, kustomize_disable_go_plugin_support]
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/typekro/terraform-provider-typekro]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - forbidigo
    - forcetypeassert
    - gocognit
    - gocritic
    - godox
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go$
        linters: [forbidigo, forcetypeassert, gocognit, unparam]
      - path-except: ^internal/(bootstrap|source|compile|plan|evaluate|ownership|changes|artifact|kinds|expr|policy|diag)/
        linters: [forbidigo]

  settings:
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Local)$
          msg: a pure package has no clock
        - pattern: ^fmt\.Print(f|ln)?$
          msg: a pure package does no I/O

    depguard:
      rules:
        # The layers, lowest first. Each may import its own subpackages and the layers listed. Tests may import more.
        diag:
          files: ["**/internal/diag/**", "!$test"]
          list-mode: lax
          allow: [&diag github.com/typekro/terraform-provider-typekro/internal/diag]
          deny: &layers
            - pkg: github.com/typekro/terraform-provider-typekro/internal/
              desc: this layer may not import that one
        expr:
          files: ["**/internal/expr/**", "!$test"]
          list-mode: lax
          allow: [&expr github.com/typekro/terraform-provider-typekro/internal/expr, *diag]
          deny: *layers
        policy:
          files: ["**/internal/policy/**", "!$test"]
          list-mode: lax
          allow: [&policy github.com/typekro/terraform-provider-typekro/internal/policy, *expr, *diag]
          deny: *layers
        kinds:
          files: ["**/internal/kinds/**", "!$test"]
          list-mode: lax
          allow: [&kinds github.com/typekro/terraform-provider-typekro/internal/kinds, *expr, *policy, *diag]
          deny: *layers
        artifact:
          files: ["**/internal/artifact/**", "!$test"]
          list-mode: lax
          allow: [&artifact github.com/typekro/terraform-provider-typekro/internal/artifact, *expr, *policy, *diag]
          deny: *layers
        evaluate:
          files: ["**/internal/evaluate/**", "!$test"]
          list-mode: lax
          allow: [&evaluate github.com/typekro/terraform-provider-typekro/internal/evaluate, *artifact, *expr, *policy, *diag]
          deny: *layers
        ownership:
          files: ["**/internal/ownership/**", "!$test"]
          list-mode: lax
          allow: [&ownership github.com/typekro/terraform-provider-typekro/internal/ownership, *artifact, *expr, *policy, *diag]
          deny: *layers
        changes:
          files: ["**/internal/changes/**", "!$test"]
          list-mode: lax
          allow: [&changes github.com/typekro/terraform-provider-typekro/internal/changes, *artifact, *expr, *kinds, *policy, *diag]
          deny: *layers
        plan:
          files: ["**/internal/plan/**", "!$test"]
          list-mode: lax
          allow: [&plan github.com/typekro/terraform-provider-typekro/internal/plan, *expr, *kinds, *policy, *diag]
          deny: *layers
        compile:
          files: ["**/internal/compile/**", "!$test"]
          list-mode: lax
          allow: [&compile github.com/typekro/terraform-provider-typekro/internal/compile, *changes, *evaluate, *plan, *artifact, *expr, *kinds, *policy, *diag]
          deny: *layers
        source:
          files: ["**/internal/source/**", "!$test"]
          list-mode: lax
          allow: [&source github.com/typekro/terraform-provider-typekro/internal/source, *plan, *expr, *policy, *diag]
          deny: *layers
        bootstrap:
          files: ["**/internal/bootstrap/**", "!$test"]
          list-mode: lax
          allow: [&bootstrap github.com/typekro/terraform-provider-typekro/internal/bootstrap, *source, *plan, *expr, *policy, *diag]
          deny: *layers
        chart:
          files: ["**/internal/chart/**", "!$test"]
          list-mode: lax
          allow: [&chart github.com/typekro/terraform-provider-typekro/internal/chart, *source, *plan, *kinds, *expr, *policy, *diag]
          deny: *layers
        k8sops:
          files: ["**/internal/k8sops/**", "!$test"]
          list-mode: lax
          allow: [&k8sops github.com/typekro/terraform-provider-typekro/internal/k8sops, *changes, *ownership, *evaluate, *artifact, *expr, *kinds, *policy, *diag]
          deny: *layers
        engine:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: lax
          allow: [&engine github.com/typekro/terraform-provider-typekro/internal/engine, *chart, *k8sops, *changes, *ownership, *bootstrap, *source, *compile, *plan, *kinds, *expr, *artifact, *policy, *diag]
          deny: *layers
        cli:
          files: ["**/internal/cli/**", "!$test"]
          list-mode: lax
          allow: [&cli github.com/typekro/terraform-provider-typekro/internal/cli, *changes, *engine, *k8sops, *bootstrap, *source, *compile, *plan, *kinds, *expr, *artifact, *policy, *diag]
          deny: *layers
        provider:
          files: ["**/internal/provider/**", "!$test"]
          list-mode: lax
          allow: [&provider github.com/typekro/terraform-provider-typekro/internal/provider, *changes, *engine, *k8sops, *bootstrap, *source, *compile, *plan, *kinds, *expr, *artifact, *policy, *diag]
          deny: *layers

        pure:
          files: ["**/internal/{bootstrap,source,compile,plan,evaluate,ownership,changes,artifact,kinds,expr,policy,diag}/**", "**/internal/k8sops/{implied,fields}/**", "!$test"]
          list-mode: lax
          allow: [net/netip, net/url]
          deny:
            - {pkg: os, desc: a pure package has no I/O or environment}
            - {pkg: net, desc: a pure package has no I/O}
            - {pkg: log, desc: a pure package has no I/O}
            - {pkg: syscall, desc: a pure package has no I/O}
            - {pkg: math/rand, desc: a pure package has no randomness}
            - {pkg: crypto/rand, desc: a pure package has no randomness}
            - {pkg: k8s.io/apimachinery/pkg/util/rand, desc: a pure package has no randomness}
            - {pkg: k8s.io/apimachinery/pkg/util/uuid, desc: a pure package has no randomness}
        cluster-access:
          files: ["**/internal/**", "!**/internal/{k8sops,testenv}/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go/discovery, desc: only k8sops talks to a cluster}
            - {pkg: k8s.io/client-go/dynamic, desc: only k8sops talks to a cluster}
            - {pkg: k8s.io/client-go/kubernetes$, desc: only k8sops talks to a cluster}
        executor-internals:
          files: ["**/internal/{provider,cli}/**", "!$test"]
          list-mode: lax
          allow: [github.com/typekro/terraform-provider-typekro/internal/k8sops/connection, github.com/typekro/terraform-provider-typekro/internal/k8sops/report]
          deny:
            - {pkg: github.com/typekro/terraform-provider-typekro/internal/k8sops/, desc: a host uses only the API types of k8sops and runs operations through engine}
        everywhere:
          deny:
            - {pkg: github.com/stretchr/testify, desc: use the testing package and go-cmp}

        # A subpackage never imports its parent.
        under-expr:
          files: ["**/internal/expr/*/**", "!$test"]
          deny: [{pkg: github.com/typekro/terraform-provider-typekro/internal/expr$}]
        under-kinds:
          files: ["**/internal/kinds/*/**", "!$test"]
          deny: [{pkg: github.com/typekro/terraform-provider-typekro/internal/kinds$}]
        under-artifact:
          files: ["**/internal/artifact/*/**", "!$test"]
          deny: [{pkg: github.com/typekro/terraform-provider-typekro/internal/artifact$}]
        under-plan:
          files: ["**/internal/plan/*/**", "!$test"]
          deny: [{pkg: github.com/typekro/terraform-provider-typekro/internal/plan$}]
        under-compile:
          files: ["**/internal/compile/*/**", "!$test"]
          deny: [{pkg: github.com/typekro/terraform-provider-typekro/internal/compile$}]
        under-source:
          files: ["**/internal/source/*/**", "!$test"]
          deny: [{pkg: github.com/typekro/terraform-provider-typekro/internal/source$}]
        under-bootstrap:
          files: ["**/internal/bootstrap/*/**", "!$test"]
          deny: [{pkg: github.com/typekro/terraform-provider-typekro/internal/bootstrap$}]
        under-k8sops:
          files: ["**/internal/k8sops/*/**", "!$test"]
          deny: [{pkg: github.com/typekro/terraform-provider-typekro/internal/k8sops$}]
        under-engine:
          files: ["**/internal/engine/*/**", "!$test"]
          deny: [{pkg: github.com/typekro/terraform-provider-typekro/internal/engine$}]
        under-cli:
          files: ["**/internal/cli/*/**", "!$test"]
          deny: [{pkg: github.com/typekro/terraform-provider-typekro/internal/cli$}]
        under-provider:
          files: ["**/internal/provider/*/**", "!$test"]
          deny: [{pkg: github.com/typekro/terraform-provider-typekro/internal/provider$}]
