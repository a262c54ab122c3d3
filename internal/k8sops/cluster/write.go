package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// WriteOptions tune a create, update or patch.
type WriteOptions struct {
	// FieldManager defaults to policy.DefaultFieldManager.
	FieldManager string
	// Force takes over other managers' fields. Only server-side apply reads it.
	Force  bool
	DryRun bool
	// Strict refuses unknown and duplicate fields. Otherwise they draw warnings.
	Strict bool
}

// Result is the answer to a write.
type Result struct {
	// Object is as the server stored it. After a delete it is the object that is
	// still terminating, or nil if it is gone.
	Object Object
	// Warnings are the server's, for this write alone.
	Warnings []string
}

// Create makes an object.
func (c *Client) Create(ctx context.Context, object Object, options WriteOptions) (Result, error) {
	return c.writeObject(ctx, object, options, func(p place) *request { return c.newRequest(p, http.MethodPost, "create") })
}

// Update replaces an object. Its resourceVersion and UID, if set, are preconditions.
func (c *Client) Update(ctx context.Context, object Object, options WriteOptions) (Result, error) {
	return c.writeObject(ctx, object, options, func(p place) *request { return c.newRequest(p, http.MethodPut, "update") })
}

// Apply creates or changes an object by server-side apply.
func (c *Client) Apply(ctx context.Context, object Object, options WriteOptions) (Result, error) {
	return c.writeObject(ctx, object, options, func(p place) *request { return c.newPatch(p, types.ApplyPatchType, options) })
}

// Patch changes an object. After a lost reply it is sent again, so it must be safe to repeat.
func (c *Client) Patch(ctx context.Context, ref artifact.Ref, kind types.PatchType, patch []byte, options WriteOptions) (Result, error) {
	return c.write(ctx, ref, patch, options, func(p place) *request { return c.newPatch(p, kind, options) })
}

func (c *Client) newPatch(p place, kind types.PatchType, options WriteOptions) *request {
	r := c.newRequest(p, http.MethodPatch, "patch")
	r.contentType = string(kind)
	if options.Force && kind == types.ApplyPatchType {
		r.query.Set("force", "true")
	}
	return r
}

func (c *Client) writeObject(ctx context.Context, object Object, options WriteOptions, start func(place) *request) (Result, error) {
	body, err := json.Marshal(object)
	if err != nil {
		return Result{}, fmt.Errorf("cannot encode %s: %w", artifact.RefOf(object), err)
	}
	return c.write(ctx, artifact.RefOf(object), body, options, start)
}

func (c *Client) write(ctx context.Context, ref artifact.Ref, body []byte, options WriteOptions, start func(place) *request) (Result, error) {
	resource, err := c.Resolve(ctx, ref.APIVersion, ref.Kind)
	if err != nil {
		return Result{}, err
	}
	p, err := resource.objectAt(ref)
	if err != nil {
		return Result{}, err
	}
	r := start(p)
	logWrite(ctx, r.verb, ref, options.DryRun)
	r.body, r.changes = body, !options.DryRun
	r.query.Set("fieldManager", cmp.Or(options.FieldManager, policy.DefaultFieldManager))
	if options.DryRun {
		r.query.Set("dryRun", metav1.DryRunAll)
	}
	if options.Strict {
		r.query.Set("fieldValidation", metav1.FieldValidationStrict)
	}
	result, err := c.sendWrite(ctx, p, r)
	if err == nil && result.Object == nil {
		failure := r.unexpectedResponse()
		failure.MayHaveApplied = r.changes
		return Result{}, failure
	}
	return result, err
}

// sendWrite sends a write, and sees to it that no later read is older than it.
func (c *Client) sendWrite(ctx context.Context, p place, r *request) (Result, error) {
	if group := p.resource.Group(); r.changes && (group == "apiextensions.k8s.io" || group == "kro.run") {
		defer c.schemas.forget() // a CRD or RGD changes what is published
	}
	answer, err := c.send(ctx, r)
	if err != nil {
		if MayHaveApplied(err) {
			c.caches.discard(p)
		}
		return Result{}, err
	}
	object := p.resource.decode(answer.body)
	if r.changes && object != nil {
		c.observed.record(p, ResourceVersion(object))
	}
	if r.method == http.MethodDelete && !IsTerminating(object) {
		// The server answers with a Status, or for some kinds with the last state.
		var status metav1.Status
		if uid := UID(object); uid != "" {
			c.observed.recordDeletion(p, uid)
		} else if json.Unmarshal(answer.body, &status) == nil && status.Details != nil && status.Details.UID != "" {
			c.observed.recordDeletion(p, string(status.Details.UID))
		} else {
			c.caches.discard(p)
		}
		object = nil
	}
	return Result{Object: object, Warnings: answer.warnings}, nil
}

// DeleteOptions tune a delete.
type DeleteOptions struct {
	// UID and ResourceVersion, if set, must match, or the delete fails with Conflict.
	UID, ResourceVersion string
	// Propagation defaults to background for every kind, although the server's
	// own default would orphan a Job's Pods.
	Propagation metav1.DeletionPropagation
}

// Delete asks for an object's deletion. One that is not there is no error.
func (c *Client) Delete(ctx context.Context, ref artifact.Ref, options DeleteOptions) (Result, error) {
	body, err := options.encode()
	if err != nil {
		return Result{}, err
	}
	result, err := inServedVersion(ctx, c, ref.APIVersion, ref.Kind, func(resource Resource) (Result, error) {
		p, err := resource.objectAt(ref)
		if err != nil {
			return Result{}, err
		}
		r := c.newRequest(p, http.MethodDelete, "delete")
		r.body, r.changes = body, true
		logWrite(ctx, r.verb, ref, false)
		result, err := c.sendWrite(ctx, p, r)
		if Is(err, NotFound) && options.UID != "" {
			c.observed.recordDeletion(p, options.UID)
		}
		return result, err
	})
	if Is(err, NotFound, NamespaceMissing, KindNotServed) {
		return Result{}, nil
	}
	return result, err
}

func (o DeleteOptions) encode() ([]byte, error) {
	options := metav1.DeleteOptions{
		TypeMeta:          metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		PropagationPolicy: new(cmp.Or(o.Propagation, metav1.DeletePropagationBackground)),
		Preconditions:     &metav1.Preconditions{},
	}
	if o.UID != "" {
		options.Preconditions.UID = new(types.UID(o.UID))
	}
	if o.ResourceVersion != "" {
		options.Preconditions.ResourceVersion = &o.ResourceVersion
	}
	return json.Marshal(options)
}
