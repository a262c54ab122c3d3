package acceptance

// parityCase is an RGD, and two specs of one instance of it.
type parityCase struct {
	// name is that of the composition, the instance and its namespace.
	name string
	// rgd and instance are files: under KRO's examples, unless they are in testdata. The instance is optional.
	rgd, instance string
	// kind, if set, replaces one that another example has too.
	kind string
	// first is set in the instance's spec, and then second on top of that. A key is a path, and nil removes it.
	first, second specEdits
	// flaw is set if the RGD cannot run as it is written.
	flaw *parityFlaw
}

// parityFlaw is why an RGD is refused on both targets, and the edit with which it runs.
type parityFlaw struct {
	// refusal is what we say, and kroRefusal what KRO does, if it ever gets to see the flaw.
	refusal, kroRefusal string
	old, new            string
}

type specEdits map[string]any

// parityCases holds each of KRO's examples that uses only built-in kinds, and the corners.
var parityCases = []parityCase{
	{
		name: "lattice", rgd: "apigateway/vpc-lattice/rg-webapp.yaml", kind: "LatticeWebApp",
		first:  specEdits{"name": "web", "namespace": "lattice", "replicas": 1},
		second: specEdits{"port": 8080, "service.enabled": false},
	},
	crdGroup("ec2"), crdGroup("ecr"), crdGroup("ecr-public"), crdGroup("eks"), crdGroup("iam"), crdGroup("s3"), crdGroup("sqs"),
	{
		name: "llm", rgd: "aws/llm/llm.yaml", instance: "aws/llm/instance.yaml",
		first:  specEdits{"namespace": "llm"},
		second: specEdits{"values.model.size": "3b", "values.ingress.enabled": true},
		flaw: &parityFlaw{
			refusal: "it gives bool, and string belongs here", kroRefusal: "nodeSelector",
			old: "nvidia.com/gpu: ${schema.spec.values.gpu.enabled}", new: "nvidia.com/gpu: ${string(schema.spec.values.gpu.enabled)}",
		},
	},
	{
		name: "columns", rgd: "kubernetes/additionalPrinterColumns/rg.yaml", instance: "kubernetes/additionalPrinterColumns/instance.yaml",
		second: specEdits{"name": "renamed"},
	},
	{
		name: "functions", rgd: "kubernetes/cel-functions/rg.yaml", instance: "kubernetes/cel-functions/instance.yaml",
		second: specEdits{"fullDNSName": "short.example"},
	},
	{
		name: "dns", rgd: "kubernetes/core-dns/core-dns.yaml", instance: "kubernetes/core-dns/coredns-instance.yaml",
		first: specEdits{
			"namespace": "dns", "values.service.clusterIP": "10.96.0.53", "values.service.clusterIPs": []string{"10.96.0.53"},
			// The default is Kubernetes' own revision annotation, which it and KRO would overwrite in turn for ever.
			"values.deployment.annotations": map[string]string{"team": "network"},
		},
		second: specEdits{"values.deployment.replicas": 1, "values.service.annotations": map[string]string{"prometheus.io/port": "9154"}},
	},
	{
		name: "defaults", rgd: "kubernetes/defaults/rg.yaml", instance: "kubernetes/defaults/instance.yaml", kind: "Defaulted",
		second: specEdits{"number": 7, "config": nil},
	},
	{
		name: "result", rgd: "kubernetes/dogsvscats/result-app/rg.yaml", instance: "kubernetes/dogsvscats/result-app/instance.yaml",
		first:  specEdits{"namespace": "result"},
		second: specEdits{"service.enabled": false},
	},
	{
		name: "vote", rgd: "kubernetes/dogsvscats/vote-app/rg.yaml", instance: "kubernetes/dogsvscats/vote-app/instance.yaml",
		first:  specEdits{"namespace": "vote"},
		second: specEdits{"replicas": 1, "ingress.enabled": false},
	},
	{
		name: "worker", rgd: "kubernetes/dogsvscats/worker-app/rg.yaml", instance: "kubernetes/dogsvscats/worker-app/instance.yaml",
		first:  specEdits{"namespace": "worker"},
		second: specEdits{"redisEndpoint": "redis:6379"},
	},
	{
		name: "job", rgd: "kubernetes/job-example/rgd.yaml", instance: "kubernetes/job-example/instance.yaml",
		second: specEdits{"replicas": 1},
	},
	{
		name: "application", rgd: "kubernetes/saas-multi-tenant/tenant-application-rgd.yaml",
		first:  specEdits{"tenantId": "application", "replicas": 1},
		second: specEdits{"image": "nginx:1.27"},
	},
	{
		name: "environment", rgd: "kubernetes/saas-multi-tenant/tenant-environment-rgd.yaml",
		first:  specEdits{"tenantId": "acme"},
		second: specEdits{"tenantId": "globex"},
	},
	{
		name: "webapp", rgd: "kubernetes/webapp/rg.yaml", instance: "kubernetes/webapp/instance.yaml",
		first:  specEdits{"namespace": "webapp"},
		second: specEdits{"replicas": 2, "ingress.enabled": false},
	},
	{
		name: "corners", rgd: "testdata/parity/corners.yaml",
		first: specEdits{"early": "dawn", "extra": map[string]string{"tier": "gold"}, "free": map[string]any{"n": 1, "f": 1.5, "deep": map[string]any{}}},
		second: specEdits{
			"early": nil, "extra": nil, "free": nil, "late": "dusk", "lit": false,
			"ratio": 1e-7, "whole": 1e21, "zones": []string{"c", "b"}, "sizes": []int{},
		},
	},
}

// crdGroup is an example that holds only CRDs. No object reads its spec.
func crdGroup(service string) parityCase {
	return parityCase{name: service, rgd: "aws/ack-controller/crds/" + service + "-crd-group.yaml", second: specEdits{"name": "other"}}
}
