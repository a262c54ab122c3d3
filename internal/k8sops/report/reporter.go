// Package report is the executor's one way out for text. Diagnostics, events,
// log lines and live values all have their secrets redacted here.
package report

import (
	"context"
	"encoding/base64"
	"strings"
	"sync"

	"github.com/go-logr/logr"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/redact"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Reporter collects what one operation has to say. The zero Reporter logs nothing
// and reports no progress. It is safe for concurrent use.
type Reporter struct {
	// Secrets knows the values to redact.
	Secrets redact.Redactor

	log      logr.Logger
	progress func(Event)

	mu       sync.Mutex
	problems diag.List
}

// New returns a reporter, and a context whose logger redacts. Progress may be nil.
func New(ctx context.Context, progress func(Event)) (context.Context, *Reporter) {
	r := &Reporter{progress: progress, log: logr.FromContextOrDiscard(ctx)}
	if r.log.Enabled() {
		r.log = logr.New(redactingSink{r.log.GetSink(), &r.Secrets})
	}
	return logr.NewContext(ctx, r.log), r
}

// Add reports diagnostics.
func (r *Reporter) Add(problems ...diag.Diagnostic) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.problems.Add(problems...)
}

// Fail reports an error, which may be nil.
func (r *Reporter) Fail(err error) { r.Add(Describe(err, "")...) }

// Diagnostics redacts last, when all secrets of the operation are known.
func (r *Reporter) Diagnostics() diag.List {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := r.problems.Distinct()
	for i, d := range list {
		list[i].Message, list[i].Remedy = r.Secrets.Text(d.Message), r.Secrets.Text(d.Remedy)
	}
	return list
}

// Emit logs a step, and reports it as progress.
func (r *Reporter) Emit(event Event) {
	r.log.Info(string(event.Action), "node", event.Node, "object", event.Ref, "reason", event.Detail)
	r.forward(event)
}

func (r *Reporter) forward(event Event) {
	if r.progress == nil {
		return
	}
	event.Detail = r.Secrets.Text(event.Detail)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress(event)
}

// ProgressOf passes on the events of a singleton's own operation, under the instance's keys.
func (r *Reporter) ProgressOf(singleton string) func(Event) {
	return func(event Event) {
		event.Node = artifact.SingletonKey(singleton, event.Node)
		r.forward(event)
	}
}

// AddFrom reports a singleton's warnings under the instance's keys, and returns its errors likewise.
func (r *Reporter) AddFrom(singleton string, problems diag.List) error {
	for i, problem := range problems {
		problems[i].Node = strings.TrimSuffix(artifact.SingletonKey(singleton, problem.Node), "/")
		if problem.Severity != diag.SeverityError {
			r.Add(problems[i])
		}
	}
	return problems.Err()
}

// Learn notes the data of an object as secret, if it is a Secret.
func (r *Reporter) Learn(object cluster.Object) {
	if kinds.IsSecret(artifact.RefOf(object).GroupKind()) {
		r.Secrets.Derived(object["data"])
	}
}

// LearnSource is Learn for Secrets that expressions read, so that parts of their values are redacted too.
func (r *Reporter) LearnSource(objects ...cluster.Object) {
	for _, object := range objects {
		for _, value := range SecretData(object) {
			r.Secrets.Source(value)
		}
	}
}

// SecretData decodes the data of a live Secret. Any other object has none.
func SecretData(object cluster.Object) map[string]string {
	if !kinds.IsSecret(artifact.RefOf(object).GroupKind()) {
		return nil
	}
	data, _ := object["data"].(map[string]any)
	values := make(map[string]string, len(data))
	for key, value := range data {
		text, _ := value.(string)
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			values[key] = string(decoded)
		}
	}
	return values
}
