# Objects of custom kinds, by KIND.GROUP and by the verdict that they must get. Each is of generation 2.
# A condition may be written as TYPE=STATUS, then /REASON, then @OBSERVED_GENERATION.

# The general rule.
Widget.example.test:
  ready:
    - {}
    - status: {endpoint: db, phase: Active, listeners: 3, state: {name: Failed}}
    - status: {observedGeneration: 7fcc96c7b7}
    - status: {observedGeneration: "8575574967"}
    - status: {phase: Pending, conditions: [Ready=True, Available=False]}
    - status: {conditions: [Available=True, Progressing=True, Degraded=False]}
    - status: {conditions: [Accepted=True@1, Degraded=True@1, Available=True@2]}
    - status: {conditions: [{type: Ready, status: true}]}
    - status: {conditions: {}}
  progressing:
    - status: {observedGeneration: "1"}
    - status: {conditions: [Available=True@1]}
    - status: {conditions: [Available=False]}
    - status: {conditions: [Accepted=Unknown]}
    - status: {conditions: [Ready=True, Synced=False]}
    - status: {conditions: [Ready=True, Degraded=True]}
    - status: {conditions: [Ready=True@1, Synced=True@2]}
    - status: {conditions: [NotReady=True]}
    - status: {conditions: [Progressing=True]}
    - status: {phase: Failed}
    - status: {state: PROVISIONING}
    - status: {status: creating}
    - status: {ready: false}
    - status: {parents: [{conditions: [Accepted=True]}, {conditions: [Accepted=False]}]}
    - status: {conditionedStatus: {conditions: [Ready=False]}}
  failed:
    - status: {conditions: [Stalled=True]}

# Cloud resources, machines and clusters.
Table.dynamodb.services.k8s.aws:
  ready: [status: {conditions: [ACK.ResourceSynced=True]}]
  progressing: [status: {conditions: [ACK.ResourceSynced=False]}, status: {conditions: [ACK.ResourceSynced=True, ACK.Recoverable=True]}]
  failed: [status: {conditions: [ACK.Terminal=True]}]
FieldExport.services.k8s.aws:
  ready: [{}]
Cluster.cluster.x-k8s.io:
  ready: [status: {phase: Provisioned, conditions: [Available=True@2]}, spec: {paused: true}]
  progressing: [status: {phase: Provisioned, conditions: [Ready=False]}]
  failed: [status: {failureMessage: no quota}]
Machine.cluster.x-k8s.io:
  ready: [status: {phase: Running}]
  progressing: [status: {phase: Provisioned}]
MachineDeployment.cluster.x-k8s.io:
  ready: [status: {phase: Running, replicas: 2, updatedReplicas: 2}]
  progressing: [status: {phase: Running, replicas: 3, updatedReplicas: 2}, status: {phase: Running, conditions: [RollingOut=True]}]
MachinePool.cluster.x-k8s.io:
  ready: [status: {phase: Running}]
MachineSet.cluster.x-k8s.io:
  ready: [status: {observedGeneration: 2, readyReplicas: 1}]
MachineHealthCheck.cluster.x-k8s.io:
  ready: [status: {observedGeneration: 2}]
  progressing: [status: {observedGeneration: 2, expectedMachines: 2, currentHealthy: 1}]
ClusterResourceSet.addons.cluster.x-k8s.io:
  ready: [status: {observedGeneration: 2}]
  progressing: [status: {observedGeneration: 2, conditions: [ResourcesApplied=False]}]
HelmChartProxy.addons.cluster.x-k8s.io:
  ready: [status: {conditions: [Ready=True]}]
KubeadmControlPlane.controlplane.cluster.x-k8s.io:
  ready: [status: {conditions: [Available=True]}]
AWSManagedControlPlane.controlplane.cluster.x-k8s.io:
  ready: [status: {ready: true, conditions: [Ready=True]}]
  progressing: [status: {ready: true, conditions: [Ready=True, EKSControlPlaneUpdating=True]}]
PubSubTopic.pubsub.cnrm.cloud.google.com:
  ready: [status: {conditions: [Ready=True]}]
  progressing: [status: {conditions: [Ready=False/DependencyNotFound]}]
ConfigConnector.core.cnrm.cloud.google.com:
  ready: [status: {healthy: true}]
Queue.sqs.aws.upbound.io:
  ready: [status: {conditions: [Ready=True, Synced=True]}, status: {conditions: [Synced=False/ReconcilePaused]}]
  progressing: [status: {conditions: [Synced=True]}, status: {conditions: [Ready=True, Synced=False/ReconcileError]}]
ProviderConfig.kubernetes.crossplane.io:
  ready: [{}]
Composition.apiextensions.crossplane.io:
  ready: [{}]
CompositeResourceDefinition.apiextensions.crossplane.io:
  ready: [status: {conditions: [Established=True]}]
Usage.apiextensions.crossplane.io:
  ready: [status: {conditions: [Ready=True]}]
ManagedResourceDefinition.apiextensions.crossplane.io:
  ready: [spec: {state: Inactive}]
Function.pkg.crossplane.io:
  ready: [status: {conditions: [Installed=True, Healthy=True]}]
  progressing: [status: {conditions: [Installed=True, Healthy=Unknown]}]
FunctionRevision.pkg.crossplane.io:
  ready: [status: {conditions: [RevisionHealthy=True, RuntimeHealthy=True]}]
Operation.ops.crossplane.io:
  ready: [status: {conditions: [Succeeded=True]}]
  failed: [status: {conditions: [Succeeded=False]}]
StackInstall.stacks.crossplane.io:
  ready: [status: {conditionedStatus: {conditions: [Ready=True]}}]
NodePool.karpenter.sh:
  ready: [status: {conditions: [Ready=True]}]
VirtualMachine.kubevirt.io:
  ready: [status: {ready: true}, spec: {running: false}, spec: {runStrategy: Halted}]
  progressing: [{spec: {runStrategy: Always}, status: {conditions: [Ready=False]}}]
VirtualMachineInstance.kubevirt.io:
  ready: [status: {phase: Running, conditions: [Ready=True]}]
  failed: [status: {phase: Failed}]
VirtualMachineInstanceMigration.kubevirt.io:
  ready: [status: {phase: Succeeded}]
VirtualMachineInstanceReplicaSet.kubevirt.io:
  ready: [status: {readyReplicas: 1}]
KubeVirt.kubevirt.io:
  ready: [status: {conditions: [Available=True, Progressing=False]}]
DataVolume.cdi.kubevirt.io:
  ready: [status: {phase: Succeeded}, status: {phase: WaitForFirstConsumer}]
  progressing: [status: {phase: ImportInProgress}]
DataSource.cdi.kubevirt.io:
  ready: [status: {conditions: [Ready=True]}]
DataImportCron.cdi.kubevirt.io:
  ready: [status: {conditions: [UpToDate=True]}]
CDI.cdi.kubevirt.io:
  ready: [status: {conditions: [Available=True]}]

# Databases, brokers and storage.
ClickHouseInstallation.clickhouse.altinity.com:
  ready: [status: {status: Completed}]
Cluster.postgresql.cnpg.io:
  ready: [status: {phase: Cluster in healthy state, conditions: [Ready=True]}, status: {conditions: [Ready=False, cnpg.io/hibernation=True]}]
  progressing: [status: {phase: Upgrading cluster, conditions: [Ready=True]}]
  failed: [status: {phase: Cluster is unrecoverable and needs manual intervention}]
Backup.postgresql.cnpg.io:
  ready: [status: {phase: completed}]
  failed: [status: {phase: failed}]
Database.postgresql.cnpg.io:
  ready: [status: {applied: true}]
Elasticsearch.elasticsearch.k8s.elastic.co:
  ready:
    - {spec: {nodeSets: [{count: 1}, {count: 2}]}, status: {phase: Ready, health: green, availableNodes: 3}}
    - {spec: {nodeSets: [{count: 1}]}, status: {phase: Ready, health: yellow, availableNodes: 1}}
  progressing:
    - {spec: {nodeSets: [{count: 1}, {count: 2}]}, status: {phase: Ready, health: green, availableNodes: 2}}
    - {spec: {nodeSets: [{count: 2}]}, status: {phase: Ready, health: yellow, availableNodes: 2}}
    - {spec: {nodeSets: [{count: 1}]}, status: {phase: Ready, health: red, availableNodes: 1}}
    - status: {phase: Invalid, observedGeneration: 1}
  failed: [status: {phase: Invalid}]
Kibana.kibana.k8s.elastic.co:
  ready: [status: {health: green}]
StackConfigPolicy.stackconfigpolicy.k8s.elastic.co:
  ready: [status: {phase: Ready}]
Stream.jetstream.nats.io:
  ready: [status: {conditions: [Ready=True]}]
OpenSearchCluster.opensearch.opster.io:
  ready: [status: {phase: RUNNING, health: yellow}]
  progressing: [status: {phase: RUNNING, health: red}]
OpensearchRole.opensearch.org:
  ready: [status: {state: CREATED}]
RabbitmqCluster.rabbitmq.com:
  ready: [status: {conditions: [AllReplicasReady=True, ClusterAvailable=True, ReconcileSuccess=True]}, spec: {replicas: 0}]
  progressing: [status: {conditions: [AllReplicasReady=True, ClusterAvailable=True, ReconcileSuccess=False]}]
Federation.rabbitmq.com:
  ready: [status: {conditions: [Ready=True]}]
CephCluster.ceph.rook.io:
  ready: [status: {phase: Ready, ceph: {health: HEALTH_OK}}, status: {state: Created}]
  progressing: [status: {phase: Ready, ceph: {health: HEALTH_ERR}}, status: {phase: Progressing, state: Created}]
CephBlockPool.ceph.rook.io:
  ready: [status: {phase: Ready}]
ObjectBucketClaim.objectbucket.io:
  ready: [status: {phase: Bound}]
KafkaTopic.kafka.strimzi.io:
  ready: [status: {conditions: [Ready=True]}, status: {conditions: [ReconciliationPaused=True]}]
  progressing: [status: {conditions: [NotReady=True]}]
KafkaRebalance.kafka.strimzi.io:
  ready: [status: {conditions: [ProposalReady=True]}]
Valkey.hyperspike.io:
  ready: [status: {ready: true}]
VolumeSnapshot.snapshot.storage.k8s.io:
  ready: [status: {readyToUse: true}]
  progressing: [status: {readyToUse: false, error: {message: no class}}]
postgresql.acid.zalan.do:
  ready: [status: {PostgresClusterStatus: Running}]
  progressing: [status: {PostgresClusterStatus: SyncFailed}]
  failed: [status: {PostgresClusterStatus: Invalid}]

# Rollouts, scaling and serving.
Rollout.argoproj.io:
  ready:
    - status: {phase: Healthy, observedGeneration: "2"}
    - status: {observedGeneration: 5c6d, currentPodHash: a, stableRS: a, replicas: 1, updatedReplicas: 1, availableReplicas: 1}
    - status: {currentPodHash: a, blueGreen: {activeSelector: a}, replicas: 2, updatedReplicas: 1, availableReplicas: 1}
    - {metadata: {annotations: {rollout.argoproj.io/workload-generation: "4"}}, status: {phase: Healthy, workloadObservedGeneration: "4"}}
  progressing:
    - status: {phase: Healthy, observedGeneration: "1"}
    - status: {currentPodHash: b, stableRS: a, replicas: 1, updatedReplicas: 1, availableReplicas: 1}
    - {metadata: {annotations: {rollout.argoproj.io/workload-generation: "5"}}, status: {phase: Healthy, workloadObservedGeneration: "4"}}
    - status: {phase: Degraded, conditions: [{type: InvalidSpec, status: "True", message: service "web" not found}]}
  failed:
    - status: {phase: Degraded, conditions: [Progressing=False/RolloutAborted]}
    - status: {phase: Degraded, conditions: [InvalidSpec=True]}
AnalysisRun.argoproj.io:
  ready: [status: {phase: Successful}]
  failed: [status: {phase: Inconclusive}]
Workflow.argoproj.io:
  ready: [status: {phase: Succeeded}]
  progressing: [status: {phase: Running}]
  failed: [status: {phase: Error}]
CronWorkflow.argoproj.io:
  ready: [{}]
  progressing: [status: {conditions: [SubmissionError=True]}]
  failed: [status: {conditions: [SpecError=True]}]
Application.argoproj.io:
  ready: [{}, {spec: {syncPolicy: {automated: {}}}, status: {health: {status: Healthy}, sync: {status: Synced}}}]
  progressing: [spec: {syncPolicy: {automated: {prune: true}}}]
ApplicationSet.argoproj.io:
  ready: [status: {conditions: [ResourcesUpToDate=True, ErrorOccurred=False]}]
Sensor.argoproj.io:
  ready: [status: {conditions: [Deployed=True, TriggersProvided=True]}]
Canary.flagger.app:
  ready: [status: {phase: Initialized}]
  failed: [status: {phase: Failed}]
ScaledObject.keda.sh:
  ready: [status: {conditions: [Ready=True, Active=False]}]
  progressing: [status: {conditions: [Ready=True, Fallback=True]}]
Broker.eventing.knative.dev:
  ready: [status: {conditions: [Ready=True]}]
InferenceService.serving.kserve.io:
  ready: [status: {conditions: [Ready=True]}]
  progressing: [status: {modelStatus: {transitionStatus: InProgress}, conditions: [Ready=True]}]

# Traffic, certificates and DNS.
ApisixRoute.apisix.apache.org:
  ready: [status: {conditions: [ResourcesAvailable=True]}]
ApisixUpstream.apisix.apache.org:
  ready: [{}]
  progressing: [status: {conditions: [ResourcesAvailable=False]}]
Certificate.cert-manager.io:
  ready: [status: {conditions: [Ready=True@2]}]
  progressing: [status: {conditions: [Ready=True@1]}, status: {conditions: [Ready=True, Issuing=True]}, status: {conditions: [Ready=False, Issuing=False/Failed]}]
Issuer.cert-manager.io:
  ready: [status: {conditions: [Ready=True]}]
CertificateRequest.cert-manager.io:
  ready: [status: {conditions: [Ready=True]}]
  progressing: [status: {conditions: [Ready=False/Pending]}]
  failed: [status: {conditions: [Ready=False/Failed]}]
Order.acme.cert-manager.io:
  ready: [status: {state: valid}]
Bundle.trust.cert-manager.io:
  ready: [status: {conditions: [Synced=True]}]
CiliumNetworkPolicy.cilium.io:
  ready: [{}]
  progressing: [status: {conditions: [Valid=False]}]
HTTPProxy.projectcontour.io:
  ready:
    - status: {conditions: [Valid=True]}
    - status: {conditions: [{type: Valid, status: "False", errors: [reason: IncludeNotFound]}]}
  progressing:
    - status: {conditions: [Valid=False]}
    - status: {conditions: [{type: Valid, status: "False", errors: [reason: IncludeNotFound, reason: SecretNotValid]}]}
ExtensionService.projectcontour.io:
  ready: [status: {conditions: [Valid=True]}]
AIGatewayRoute.aigateway.envoyproxy.io:
  ready: [status: {conditions: [Accepted=True]}]
SecurityPolicy.gateway.envoyproxy.io:
  ready: [status: {ancestors: [conditions: [Accepted=True]]}]
DNSEndpoint.externaldns.k8s.io:
  ready: [status: {observedGeneration: 2}]
GatewayClass.gateway.networking.k8s.io:
  ready: [status: {conditions: [Accepted=True]}]
Gateway.gateway.networking.k8s.io:
  ready: [status: {conditions: [Accepted=True@2, Programmed=True@2], listeners: [conditions: [Programmed=True, Conflicted=False]]}]
  progressing:
    - status: {conditions: [Accepted=Unknown/Pending, Programmed=Unknown/Pending]}
    - status: {conditions: [Accepted=True, Programmed=True], listeners: [conditions: [ResolvedRefs=False]]}
HTTPRoute.gateway.networking.k8s.io:
  ready:
    - status: {parents: [conditions: [Accepted=True@2, ResolvedRefs=True@2]]}
    - status: {parents: [conditions: [Accepted=False@1], conditions: [Accepted=True@2]]}
  progressing:
    - status: {parents: [conditions: [Accepted=True@1]]}
    - status: {parents: [conditions: [Accepted=True], conditions: [Accepted=True, ResolvedRefs=False]]}
BackendTLSPolicy.gateway.networking.k8s.io:
  ready: [status: {ancestors: [conditions: [Accepted=True]]}]
IstioOperator.install.istio.io:
  ready: [status: {status: HEALTHY}]
Istio.sailoperator.io:
  ready: [status: {conditions: [Ready=True]}]

# Secrets, identity, policy and monitoring.
ExternalSecret.external-secrets.io:
  ready: [status: {conditions: [Ready=True]}]
ClusterExternalSecret.external-secrets.io:
  ready: [status: {conditions: [Ready=True]}]
  progressing: [status: {failedNamespaces: [namespace: shop], conditions: [Ready=True]}]
Grafana.grafana.integreatly.org:
  ready: [status: {stage: complete, stageStatus: success}]
GrafanaDashboard.grafana.integreatly.org:
  ready: [status: {conditions: [DashboardSynchronized=True]}, status: {hash: abc}]
  progressing: [status: {hash: abc, conditions: [DashboardSynchronized=False]}, status: {hash: abc, NoMatchingInstances: true}]
HarborCluster.goharbor.io:
  ready: [status: {status: healthy}]
Keycloak.k8s.keycloak.org:
  ready: [status: {conditions: [Ready=True, HasErrors=False]}]
KeycloakRealmImport.k8s.keycloak.org:
  ready: [status: {conditions: [Done=True]}]
ClusterPolicy.kyverno.io:
  ready: [status: {conditions: [Ready=True]}, status: {ready: true}]
ValidatingPolicy.policies.kyverno.io:
  ready: [status: {conditionStatus: {ready: true}}]
OpenTelemetryCollector.opentelemetry.io:
  ready: [status: {scale: {statusReplicas: 12/12}}, {spec: {replicas: 0}, status: {scale: {statusReplicas: 0/0}}}]
  progressing: [status: {scale: {statusReplicas: 1/12}}, status: {scale: {statusReplicas: 0/0}}]
OAuth2Client.hydra.ory.sh:
  ready: [status: {observedGeneration: 2}]
  progressing: [status: {observedGeneration: 2, reconciliationError: {statusCode: INVALID_SECRET}}]
Rule.oathkeeper.ory.sh:
  ready: [status: {validation: {valid: true}}]
  failed: [status: {validation: {valid: false}}]
Alertmanager.monitoring.coreos.com:
  ready: [status: {conditions: [Available=True, Reconciled=True]}]
  progressing: [status: {conditions: [Available=Degraded, Reconciled=True]}]
ServiceMonitor.monitoring.coreos.com:
  ready: [{}]
SealedSecret.bitnami.com:
  ready: [status: {conditions: [Synced=True]}]
