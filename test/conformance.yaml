# The conformance registry. `make test` fails unless each test named here runs and passes.
# docs/guides/conformance.md explains the format, and its table is made from this file by `make generate`.
version: 1
fixtures:
  - id: ordered-aspects
    claim: Aspects edit metadata, lists and nested workload fields in order, and each has an id and a revision.
    proven:
      - forms: [live]
        tests:
          - test/acceptance.TestConformanceOfDeployedObjects/{target}/{host}/aspects
          - test/acceptance.TestExampleModules/tenants/{target}/{host}
      - forms: [yaml]
        tests: ["test/acceptance.TestConformanceOfRenderedObjects/{target}/{host}/aspects"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfThePlanDocument/{target}/{host}/aspects"]

  - id: nested-defaults
    claim: Spec defaults take effect at the top level and in nested compositions.
    proven:
      - forms: [live]
        tests:
          - test/acceptance.TestConformanceOfDeployedObjects/{target}/{host}/defaults
          - test/acceptance.TestExampleModules/app-with-database/{target}/{host}
      - forms: [yaml]
        tests: ["test/acceptance.TestConformanceOfRenderedObjects/{target}/{host}/defaults"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfThePlanDocument/{target}/{host}/defaults"]

  - id: conditional-readiness
    claim: "`include_when`, `ready_when` and guarded references keep their meaning, and what reads an inactive resource is inactive."
    proven:
      - forms: [live]
        tests:
          - test/acceptance.TestConformanceOfDeployedObjects/{target}/{host}/conditions
          - test/acceptance.TestConformanceOfReferencesAndStatus/{target}/{host}
      - forms: [yaml]
        tests:
          - test/acceptance.TestConformanceOfRenderedObjects/{target}/{host}/conditions
          - test/acceptance.TestConformanceOfRenderedReferencesAndStatus/{target}/{host}
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfTheArtifactDocument/{target}/{host}/conditions"]

  - id: singleton-lifecycle
    claim: >-
      A singleton or a scoped object belongs to the right instance, stays while it is used, and goes with its last consumer. A consumer
      that disagrees is refused, and drift is shown. `kro` refuses a scoped child.
    proven:
      - forms: [live]
        tests:
          - test/acceptance.TestConformanceOfSingletons/{target}/{host}
          - test/acceptance.TestConformanceOfScopedObjects/{target}/{host}
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfTheArtifactDocument/{target}/{host}/singleton"]
    omitted:
      - forms: [yaml]
        reason: YAML holds a singleton's objects, but the tool that applies it decides when they go.

  - id: kro-representation-requirements
    claim: Prerequisites and singleton owners are versioned data in the plan, from which each form gets them.
    proven:
      - forms: [live]
        tests:
          - test/acceptance.TestExampleModules/operator/{target}/{host}
          - test/acceptance.TestExampleModules/helm-releases/{target}/{host}
      - forms: [yaml]
        tests:
          - test/acceptance.TestExampleModules/operator/{target}/yaml
          - test/acceptance.TestExampleModules/helm-releases/{target}/yaml
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfRepresentationRequirements/{target}/{host}"]

  - id: namespace-artifact-roles
    claim: A hoisted Namespace, the RGD and the instance each have a stated role, and KRO does not own that Namespace.
    proven:
      - forms: [live]
        tests: ["test/acceptance.TestExampleModules/tenants/{target}/{host}"]
      - forms: [yaml]
        tests: ["test/acceptance.TestExampleModules/tenants/{target}/yaml"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfTheArtifactDocument/{target}/{host}/roles"]

  - id: stable-and-preview-identities
    claim: A revision makes an identity stable. Without one the plan is a preview, which no host deploys.
    proven:
      - forms: [live]
        tests: ["test/acceptance.TestConformanceOfADeploymentWithNoRevision/{target}/{host}"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfThePlanDocument/{target}/{host}/identity"]
    omitted:
      - forms: [yaml]
        reason: YAML does not record a plan's identity.

  - id: declared-input-manifests
    claim: The digests cover an ordinary input's value, an artifact input's descriptor, and a sensitive input's version but not its value.
    proven:
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfInputDigests/{target}/{host}"]
    omitted:
      - forms: [live, yaml]
        reason: The digests are the plan's, and are taken before anything is deployed or rendered.

  - id: persisted-and-hydrated-status
    claim: >-
      The status that KRO stores and the status that users get have separate schemas. The modes `auto`, `native` and
      `client-only` work, `relay` is refused, and `kro` refuses KRO's own keys.
    proven:
      - forms: [live]
        tests: ["test/acceptance.TestConformanceOfReferencesAndStatus/{target}/{host}"]
      - forms: [yaml]
        targets: [kro]
        tests: ["test/acceptance.TestConformanceOfRenderedReferencesAndStatus/{target}/{host}"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfTheStatusContract/{target}/{host}"]
    omitted:
      - forms: [yaml]
        targets: [direct]
        reason: Plain objects have no instance, and so no status.

  - id: desired-canonicalizers
    claim: A canonicalizer rewrites a template as the server would, and its revision enters the semantic digest.
    proven:
      - forms: [json]
        tests:
          - test/acceptance.TestConformanceOfThePlanDocument/{target}/{host}/canonicalizers
          - test/acceptance.TestConformanceOfThePlanDocument/{target}/{host}/empty
    omitted:
      - forms: [live, yaml]
        reason: It is done in the plan, with no cluster. For the objects that result, see `omitted-versus-empty`.

  - id: external-references
    claim: An external reference is read, and never written or deleted. YAML for `direct` refuses to read one.
    proven:
      - forms: [live]
        tests: ["test/acceptance.TestConformanceOfReferencesAndStatus/{target}/{host}"]
      - forms: [yaml]
        tests: ["test/acceptance.TestConformanceOfRenderedReferencesAndStatus/{target}/{host}"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfTheArtifactDocument/{target}/{host}/external"]

  - id: runtime-closures
    claim: The standalone host runs a hook on either target, if it is allowed to. Terraform and YAML refuse one unless it is satisfied externally.
    proven:
      - forms: [live]
        tests: ["test/acceptance.TestConformanceOfHooks/{target}/{host}"]
      - forms: [yaml]
        tests: ["test/acceptance.TestConformanceOfRenderedHooks/{target}/{host}"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfTheArtifactDocument/{target}/{host}/hook"]

  - id: portable-and-raw-expressions
    claim: An expression gives the same result on both targets. One that needs a stored instance is declared as needing KRO, and `direct` refuses it.
    proven:
      - forms: [live]
        tests: ["test/acceptance.TestConformanceOfDeployedObjects/{target}/{host}/expressions"]
      - forms: [yaml]
        tests: ["test/acceptance.TestConformanceOfRenderedObjects/{target}/{host}/expressions"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfWhatOnlyKROKnows/{target}/{host}"]
    shared:
      - internal/expr.TestEveryLibraryAgreesWithKRO
      - internal/expr.TestGeneratedExpressionsAgreeWithKRO

  - id: sensitive-values
    claim: A sensitive input and what is derived from it stay out of documents, state and output. They are refused in status, and so is an inline Secret.
    proven:
      - forms: [live]
        tests:
          - test/acceptance.TestExampleModules/app-with-database/{target}/{host}
          - test/acceptance.TestExampleModules/private-image/{target}/{host}
      - forms: [yaml]
        tests: ["test/acceptance.TestConformanceOfUnboundYAML/{target}/{host}"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfSensitiveValues/{target}/{host}"]

  - id: container-requirements
    claim: An image can be planned before it is built, and bound afterwards.
    proven: &artifacts
      - forms: [live]
        tests: ["test/acceptance.TestExampleModules/private-image/{target}/{host}"]
      - forms: [yaml]
        tests: ["test/acceptance.TestExampleModules/private-image/{target}/yaml"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfArtifactInputs/{target}/{host}"]

  - id: harbor-provider-boundary
    claim: A registry account is made outside the plan. Its name is bound as an artifact's output, and its token as a sensitive input.
    proven: *artifacts

  - id: omitted-versus-empty
    claim: An empty field and an absent one are told apart, or made alike as Kubernetes does, with no drift.
    proven:
      - forms: [live]
        tests: ["test/acceptance.TestConformanceOfDeployedObjects/{target}/{host}/empty"]
      - forms: [yaml]
        tests: ["test/acceptance.TestConformanceOfRenderedObjects/{target}/{host}/empty"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfThePlanDocument/{target}/{host}/empty"]

  - id: current-generation-readiness
    claim: The status of an older generation is not taken as ready.
    proven:
      - forms: [live]
        tests: ["test/acceptance.TestConformanceOfGenerationsAndInterrupts/{target}/{host}"]
    omitted:
      - forms: [yaml, json]
        reason: Only a deployment waits.

  - id: yaml-unresolved-bindings
    claim: YAML is rendered when its inputs are bound. Otherwise the error names them.
    proven:
      - forms: [yaml]
        tests:
          - test/acceptance.TestConformanceOfUnboundYAML/{target}/{host}
          - test/acceptance.TestExampleModules/private-image/{target}/yaml
    omitted:
      - forms: [live, json]
        reason: The claim is about YAML.

  - id: natural-typescript-analyzer-corpus
    claim: >-
      In HCL, which takes TypeScript's place, locals, nested access, conditionals and templates give Terraform's result, directly
      and as CEL. What is not supported is refused at its line.
    proven:
      - forms: [live]
        tests: ["test/acceptance.TestExampleModules/web-app/{target}/{host}"]
      - forms: [yaml]
        tests: ["test/acceptance.TestExampleModules/web-app/{target}/yaml"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfHCL/{target}/{host}"]
    shared:
      - internal/source/hclexpr.TestExpressionsAgreeThreeWays
      - internal/source/hclexpr.TestGeneratedExpressionsAgreeThreeWays
      - internal/source/hclexpr.TestSimpleThingsAreSpelledAsInCEL
      - internal/source/hclexpr.TestRefusalsSayWhyAndWhere

  - id: third-party-target-parity
    claim: >-
      A composition of other projects' kinds makes the same objects on both targets, from one unchanged file. The tests stand in
      for those projects' controllers.
    proven:
      - forms: [live]
        tests:
          - test/acceptance.TestExampleModules/helm-releases/{target}/{host}
          - test/acceptance.TestExampleModules/operator/{target}/{host}
      - forms: [live]
        hosts: [terraform]
        tests: ["test/acceptance.TestKROsWebAppExampleFromPlanToDestroy/{target}"]
      - forms: [yaml]
        tests: ["test/acceptance.TestExampleModules/helm-releases/{target}/yaml"]
    omitted:
      - forms: [json]
        reason: The claim is about objects, and the two targets' artifact plans differ by design.

  - id: artifact-json-roundtrip
    claim: >-
      An artifact plan's JSON alone keeps references, scope, readiness strategy, role, deletion policy and apply policy. Two
      specs give the same RGD and different instances.
    proven:
      - forms: [json]
        tests:
          - test/acceptance.TestConformanceOfTheArtifactDocument/{target}/{host}/roundtrip
          - test/acceptance.TestConformanceOfTheArtifactDocument/{target}/{host}/conditions
          - test/acceptance.TestConformanceOfTheArtifactDocument/{target}/{host}/roles
          - test/acceptance.TestConformanceOfTheArtifactDocument/{target}/{host}/apply
    omitted:
      - forms: [live, yaml]
        reason: The claim is about JSON.

  - id: target-host-apply-matrix
    claim: Both hosts give the same digests and objects on each target. Server-side apply works on both, and KRO stays the only writer of its children.
    proven:
      - forms: [live]
        tests:
          - test/acceptance.TestConformanceOfServerSideApply/{target}/{host}
          - test/acceptance.TestExampleModules/web-app/{target}/{host}
      - forms: [yaml]
        tests: ["test/acceptance.TestExampleModules/gitops/{target}/yaml"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfTheArtifactDocument/{target}/{host}/apply"]

  - id: effect-runtime-boundary
    claim: An error keeps its code through either host, and an interrupt ends a wait on the cluster at once. Go's contexts and errors take Effect's place.
    proven:
      - forms: [live]
        tests: ["test/acceptance.TestConformanceOfGenerationsAndInterrupts/{target}/{host}"]
      - forms: [yaml]
        tests: ["test/acceptance.TestConformanceOfUnboundYAML/{target}/{host}"]
      - forms: [json]
        tests: ["test/acceptance.TestConformanceOfSensitiveValues/{target}/{host}"]

  - id: effect-installed-cohort
    claim: The one binary that is both hosts has the same versions of KRO, cel-go and the Kubernetes libraries as the controller that it is tested with.
    proven:
      - forms: [live]
        tests: [test/acceptance.TestConformanceOfTheLibrariesWithKROs]
    omitted:
      - forms: [yaml, json]
        reason: The claim is about the binary, whatever it is asked for.
