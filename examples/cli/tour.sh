#!/bin/sh
# A tour of the standalone CLI. Run it in this directory, with the binary on
# PATH as typekro, against a cluster that has KRO.
set -eu

# Start a composition from plain manifests.
typekro convert -f manifests.yaml --name shop

# Check, and render, with no cluster.
typekro inspect -f web.yaml
typekro plan -f web.yaml -i shop.yaml
typekro compile -f web.yaml -i shop.yaml --target kro -o json
typekro graph -f web.yaml
typekro render -f web.yaml -i - <shop.yaml

# Deploy, look, change, and delete.
typekro deploy -f web.yaml -i shop.yaml
typekro list
typekro status web/shop
typekro diff -f web.yaml -i shop.yaml --set replicas=3 || [ $? -eq 1 ]
typekro deploy -f web.yaml -i shop.yaml --set replicas=3
typekro delete web/shop

# Give a secret, and rotate it.
export PASSWORD=first-password
typekro deploy -f web.yaml -f password.yaml -i shop.yaml --secret-env password=PASSWORD
printf %s second-password |
  typekro deploy -f web.yaml -f password.yaml -i shop.yaml --secret-file password=- --secret-version password=2

# Run a hook.
typekro deploy -f web.yaml -f announce.yaml -i shop.yaml --allow-hooks
typekro delete -i shop.yaml

# Hand the same composition to KRO, and remove its RGD again.
typekro deploy -f web.yaml --target kro --name shop --set image=nginx:1.27
typekro list --compositions
typekro delete web/shop
typekro delete composition/web

# Print the completion script for bash.
typekro completion bash
