package cluster

import (
	"context"
	"errors"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// User is an identity that one test has to itself.
type User struct {
	// Name is what the API server calls the user.
	Name string
	// Config connects as the user, with a token.
	Config *rest.Config

	cluster *Cluster
}

// Grant is an RBAC permission of a [User]. An empty list stands for everything.
type Grant struct {
	// Namespace confines the permission. If it is empty, the permission is cluster-wide.
	Namespace                string
	Verbs, Groups, Resources []string
}

// User creates a user who has the given RBAC permissions, beyond discovery. The zero
// [Grant] makes an administrator, whose requests can be told from all others.
func (c *Cluster) User(t testing.TB, grants ...Grant) *User {
	t.Helper()
	const accountNamespace = metav1.NamespaceSystem
	account, accounts := Unique("user-"), c.typed.CoreV1().ServiceAccounts(accountNamespace)
	_, err := accounts.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: account}}, metav1.CreateOptions{})
	check(t, err)
	token, err := accounts.CreateToken(t.Context(), account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	check(t, err)
	user := &User{Name: "system:serviceaccount:" + accountNamespace + ":" + account, Config: c.Config(), cluster: c}
	user.Config.BearerToken = token.Status.Token
	for _, grant := range grants {
		user.Allow(t, grant)
	}
	return user
}

// Allow gives the user one more permission, and waits until the API server honours it.
func (u *User) Allow(t testing.TB, grant Grant) {
	t.Helper()
	orAll := func(values []string) []string {
		if len(values) == 0 {
			return []string{"*"}
		}
		return values
	}
	rule := rbacv1.PolicyRule{Verbs: orAll(grant.Verbs), APIGroups: orAll(grant.Groups), Resources: orAll(grant.Resources)}
	check(t, u.bind(t.Context(), grant.Namespace, rule))
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: u.Name,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: grant.Namespace, Verb: rule.Verbs[0], Group: rule.APIGroups[0], Resource: rule.Resources[0],
		},
	}}
	check(t, u.cluster.await(t.Context(), "the permissions of "+u.Name, func(ctx context.Context) error {
		answer, err := u.cluster.typed.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err == nil && !answer.Status.Allowed {
			return errors.New("not allowed yet")
		}
		return err
	}))
}

func (u *User) bind(ctx context.Context, namespace string, rule rbacv1.PolicyRule) error {
	rbac, meta, create := u.cluster.typed.RbacV1(), metav1.ObjectMeta{Name: Unique("grant-")}, metav1.CreateOptions{}
	if _, err := rbac.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{rule}}, create); err != nil {
		return err
	}
	role := rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: u.Name}}
	if namespace == "" {
		_, err := rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: role, Subjects: subjects}, create)
		return err
	}
	_, err := rbac.RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: role, Subjects: subjects}, create)
	return err
}
