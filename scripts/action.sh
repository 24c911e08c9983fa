#!/usr/bin/env bash
# The step of action.yml that plans. It ends with the plan's exit code.
set -euo pipefail

folder=$(mktemp -d "$RUNNER_TEMP/fieldwise-XXXXXX")
trap 'rm -rf "$folder"' EXIT
plan=$folder/plan.md

if [ -n "$PLAN_KUBECONFIG" ]; then
  export KUBECONFIG=$folder/kubeconfig
  printf '%s\n' "$PLAN_KUBECONFIG" >"$KUBECONFIG"
fi
# The renderers inherit the environment, and must not see these.
token=$PLAN_TOKEN
unset PLAN_TOKEN PLAN_KUBECONFIG

read -rd '' -a flags <<<"-o github $PLAN_FLAGS" || true
if [ -n "$PLAN_SINCE" ]; then
  flags+=(--since "$PLAN_SINCE")
  if [ "$PLAN_ONLY_NEW" = true ]; then flags+=(--only-new); fi
fi
code=0
node "$GITHUB_ACTION_PATH/dist/cli.js" plan --write "markdown=$plan" "${flags[@]}" || code=$?
[ -s "$plan" ] || exit "$code"
cat "$plan" >>"$GITHUB_STEP_SUMMARY"

# The plan's last line marks it as this context's, so that each context keeps a comment of its own.
comment() {
  local issues=repos/$GITHUB_REPOSITORY/issues ids
  ids=$(MARKER=$(tail -n 1 "$plan") gh api "$issues/$PLAN_PULL_REQUEST/comments" --paginate \
    --jq '.[] | select(.user.type == "Bot" and (.body | contains(env.MARKER))) | .id') || return
  if [ -n "$ids" ]; then
    gh api -X PATCH "$issues/comments/${ids%%$'\n'*}" -F "body=@$plan" --silent
  else
    gh api -X POST "$issues/$PLAN_PULL_REQUEST/comments" -F "body=@$plan" --silent
  fi
}
if [ "$PLAN_COMMENT" = true ] && [ -n "$PLAN_PULL_REQUEST" ] && ! GH_TOKEN=$token comment; then
  echo "::warning::The plan could not be posted, and is only in the job's summary. Give the job the permission pull-requests: write, or set comment to false."
fi
exit "$code"
