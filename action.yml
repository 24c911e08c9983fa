name: Fieldwise plan
description: Shows what a pull request would change, restart and delete on your cluster, and why its deploy would fail.
inputs:
  kubeconfig:
    description: The text of a kubeconfig that may read the cluster. Without it, the runner's own kubeconfig is used.
    default: ""
  since:
    description: Check only what has changed since this branch. If it is empty, the whole repository is checked.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) }}
  only-new:
    description: Whether a finding that the base branch has too is left out of the result.
    default: "true"
  flags:
    description: More flags for fieldwise plan, separated by spaces.
    default: ""
  comment:
    description: Whether to keep the plan in a comment on the pull request. That needs the permission pull-requests write.
    default: "true"
  token:
    description: The token with which the comment is written.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Build Fieldwise
      shell: bash
      run: cd "$GITHUB_ACTION_PATH" && npm ci --ignore-scripts --include=dev --no-audit && npm run build
    - name: Plan
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
      env:
        PLAN_KUBECONFIG: ${{ inputs.kubeconfig }}
        PLAN_SINCE: ${{ inputs.since }}
        PLAN_ONLY_NEW: ${{ inputs.only-new }}
        PLAN_FLAGS: ${{ inputs.flags }}
        PLAN_COMMENT: ${{ inputs.comment }}
        PLAN_TOKEN: ${{ inputs.token }}
        PLAN_PULL_REQUEST: ${{ github.event.pull_request.number }}
