#!/bin/sh
set -e

tofu plan -input=false -out=tfplan
tofu show -json tfplan >plan.json
typekro changes plan.json -o markdown >review.md
typekro changes plan.json -o json | jq -r -f policy.jq
typekro changes plan.json --fail-on delete,replace,adopt
