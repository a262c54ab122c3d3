name: Review the plan
on: pull_request
permissions:
  contents: read
jobs:
  review:
    # A runner that has tofu, typekro and jq, and that reaches the cluster and the state.
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
      - run: tofu init -input=false
      - run: sh review.sh
      - if: always() && hashFiles('review.md') != ''
        run: cat review.md >>"$GITHUB_STEP_SUMMARY"
