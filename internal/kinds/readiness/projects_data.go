package readiness

// dataProjects are those that run databases, brokers and storage.
func dataProjects() []project {
	green := fieldIs("status.health", "green")
	nodes := total("spec.nodeSets", "count")
	// One node has no place for a replica, so it stays yellow for good.
	yellowAlone := onField("status.health", and(object.is("status.health", "yellow"), equal(nodes, constant[int64](1))), "is `yellow` on a single node")
	strimziPaused := isTrue("ReconciliationPaused")

	return []project{
		{"ClickHouse", "clickhouse.altinity.com clickhouse-keeper.altinity.com", []kindRule{
			{kinds: "ClickHouseInstallation ClickHouseKeeperInstallation", ready: fieldIs("status.status", "Completed")},
			{kinds: "ClickHouseInstallationTemplate ClickHouseOperatorConfiguration"},
		}},
		{"CloudNativePG", "postgresql.cnpg.io", []kindRule{
			{
				kinds: "Cluster", idle: isTrue("cnpg.io/hibernation"),
				fails:  onField("status.phase", matches(object.safeText("status.phase"), "unrecoverable"), "says that it is unrecoverable"),
				unless: notTrue("Ready"), ready: phase("Cluster in healthy state"),
			},
			{kinds: "Backup", fails: phase("failed"), ready: phase("completed")},
			{kinds: "Database Publication Subscription", ready: flagIs("status.applied", true)},
			{kinds: "Pooler ScheduledBackup ImageCatalog ClusterImageCatalog"},
		}},
		{"Elastic Cloud on Kubernetes", "*.k8s.elastic.co", []kindRule{
			{
				kinds: "Elasticsearch", fails: phase("Invalid"),
				ready: allOf(phase("Ready"), anyOf(green, yellowAlone), atLeast("status.availableNodes", nodes, "the count of `spec.nodeSets`")),
			},
			{kinds: "Kibana ApmServer EnterpriseSearch Beat Agent Logstash ElasticMapsServer", ready: green},
			{kinds: "StackConfigPolicy", ready: phase("Ready")},
		}},
		{"NATS", "jetstream.nats.io", []kindRule{
			{kinds: "Stream Consumer KeyValue ObjectStore", ready: hasReady},
			{kinds: "Account"},
		}},
		{"OpenSearch", "opensearch.opster.io opensearch.org", []kindRule{
			{kinds: "OpenSearchCluster", unless: fieldIs("status.health", "red", "unknown"), ready: phase("RUNNING")},
			{
				kinds: "OpensearchUser OpensearchRole OpensearchUserRoleBinding OpensearchTenant OpensearchActionGroup OpenSearchISMPolicy " +
					"OpensearchIndexTemplate OpensearchComponentTemplate OpensearchSnapshotPolicy",
				ready: fieldIs("status.state", "CREATED", "IGNORED"),
			},
		}},
		{"RabbitMQ", "rabbitmq.com", []kindRule{
			{
				kinds: "RabbitmqCluster", idle: onField("spec.replicas", equal(wanted, constant[int64](0)), "is 0"),
				unless: notTrue("ReconcileSuccess"), ready: allOf(isTrue("AllReplicasReady"), isTrue("ClusterAvailable")),
			},
			{kinds: "Binding Exchange Federation OperatorPolicy Permission Policy Queue SchemaReplication Shovel SuperStream TopicPermission User Vhost", ready: hasReady},
		}},
		{"Rook", "ceph.rook.io", []kindRule{
			{
				kinds: "CephCluster", unless: anyOf(fieldIsNot("status.ceph.health", "HEALTH_OK"), fieldIsNot("status.state", "Created", "Connected")),
				ready: anyOf(phase("Ready", "Connected"), allOf(phase("").described("there is no `phase`"), fieldIs("status.state", "Created", "Connected"))),
			},
			{
				kinds: "CephBlockPool CephBlockPoolRadosNamespace CephBucketNotification CephBucketTopic CephClient CephFilesystem CephFilesystemMirror " +
					"CephFilesystemSubVolumeGroup CephNFS CephObjectRealm CephObjectStore CephObjectStoreUser CephObjectZone CephObjectZoneGroup CephRBDMirror",
				ready: phase("Ready", "Connected"),
			},
		}},
		{"Rook", "objectbucket.io", []kindRule{{kinds: "ObjectBucketClaim", ready: phase("Bound")}}},
		{"Strimzi", "kafka.strimzi.io", []kindRule{
			{
				kinds: "Kafka KafkaBridge KafkaConnect KafkaConnector KafkaMirrorMaker KafkaMirrorMaker2 KafkaTopic KafkaUser",
				idle:  strimziPaused, unless: isTrue("NotReady"), ready: hasReady,
			},
			{kinds: "KafkaRebalance", idle: strimziPaused, unless: isTrue("NotReady"), ready: isTrue("Ready", "ProposalReady", "Stopped")},
			// A Kafka needs its pools before it starts, and reports for them.
			{kinds: "KafkaNodePool"},
		}},
		{"Valkey", "hyperspike.io", []kindRule{{kinds: "Valkey", ready: flagIs("status.ready", true)}}},
		{"Volume snapshots", "snapshot.storage.k8s.io groupsnapshot.storage.k8s.io", []kindRule{
			// The controller retries after an error.
			{
				kinds:  "VolumeSnapshot VolumeSnapshotContent VolumeGroupSnapshot VolumeGroupSnapshotContent",
				unless: fieldSet("status.error.message"), ready: flagIs("status.readyToUse", true),
			},
			{kinds: "VolumeSnapshotClass VolumeGroupSnapshotClass"},
		}},
		{"Zalando Postgres", "acid.zalan.do", []kindRule{
			// The operator's periodic repair can cure CreateFailed, UpdateFailed and SyncFailed.
			{kinds: "postgresql", fails: fieldIs("status.PostgresClusterStatus", "Invalid"), ready: fieldIs("status.PostgresClusterStatus", "Running")},
			{kinds: "OperatorConfiguration PostgresTeam"},
		}},
	}
}
