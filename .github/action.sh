#!/usr/bin/env bash
# The steps of action.yml. Inputs arrive only as variables, so none is ever read as shell.
# It keeps to bash 3.2, which is what macOS has.
set -euo pipefail

digest() { shasum -a 256 | cut -c1-16; }

refuse() {
  echo "::error title=kubequirks::$1"
  exit 2
}

# Names the program by its sources: an action's checkout has no .git, and its ref can move.
step_source() {
  local sources go=present
  # Every folder that has Go code counts whole, since files beside the code are embedded.
  sources=$(
    cd "$GITHUB_ACTION_PATH"
    find ./*/ -name '*.go' | cut -d/ -f2 | sort -u |
      xargs -I{} find {} go.mod go.sum -type f -print0 | xargs -0 shasum -a 256 | LC_ALL=C sort -u | digest
  )
  command -v go >/dev/null || go=missing
  printf '%s\n' "digest=$sources" "bin=$RUNNER_TEMP/kubequirks-$sources" "go=$go" >>"$GITHUB_OUTPUT"
}

step_build() {
  if [ ! -x "$BIN/kubequirks" ]; then
    # The job's own Go settings are for its own code. Any Go from 1.21 on fetches the toolchain in go.mod.
    env -u GOFLAGS -u GOOS -u GOARCH GOWORK=off GOTOOLCHAIN=auto go -C "$GITHUB_ACTION_PATH" build -buildvcs=false \
      -ldflags "-X github.com/kubequirks/kubequirks/internal/buildinfo.stamped=source-$DIGEST" -o "$BIN/kubequirks" ./cmd/kubequirks
  fi
  echo "$BIN" >>"$GITHUB_PATH"
}

# The key holds the releases that the input stands for today, so that a new patch gets a new cache.
step_servers() {
  local cache=${XDG_CACHE_HOME:-$HOME/.cache} releases
  [ "$(uname)" != Darwin ] || cache=$HOME/Library/Caches
  # A release that must be built is not listed, and a bad input is for the run to report.
  releases=$(kubequirks servers list "--k8s=$INPUT_K8S" 2>/dev/null | cut -d' ' -f1) || true
  printf '%s\n' "path=${KUBEQUIRKS_CACHE:-$cache/kubequirks}/servers" "digest=$(echo "$INPUT_K8S $releases" | digest)" >>"$GITHUB_OUTPUT"
}

# Adds the words of an input to arguments. xargs honours quotes and expands nothing.
add_words() {
  local word words=$RUNNER_TEMP/kubequirks-words
  printf '%s\n' "${2//$'\r'/}" | xargs printf '%s\0' >"$words" 2>/dev/null || refuse "The input $1 has a quote that is not closed."
  while IFS= read -r -d '' word; do
    [ -z "$word" ] || arguments+=("$word")
  done <"$words"
}

add_flag() { [ -z "$2" ] || arguments+=("$1=$2"); }

step_run() {
  [ -n "$INPUT_OUT" ] || refuse "The input out must name a folder."
  rm -f -- "$INPUT_OUT/results.json" # or a run that fails early would report an earlier one's
  case $INPUT_COMMAND in
  run | try) arguments=("$INPUT_COMMAND") ;;
  *) refuse "The input command must be run, try or none." ;;
  esac
  add_flag --k8s "$INPUT_K8S"
  add_flag --provider "$INPUT_PROVIDER"
  add_flag --kubeconfig "$INPUT_KUBECONFIG"
  add_flag --tag "$INPUT_TAG"
  add_flag --strict "$INPUT_STRICT"
  add_words args "$INPUT_ARGS"
  arguments+=("--out=$INPUT_OUT" --)
  add_words paths "$INPUT_PATHS"
  # An engine that is named is given time to answer, which one on a fresh runner can need.
  export KIND_EXPERIMENTAL_PROVIDER=${KIND_EXPERIMENTAL_PROVIDER:-docker}
  exec kubequirks "${arguments[@]}"
}

step_report() {
  local results=$INPUT_OUT/results.json
  if [ -z "$INPUT_OUT" ] || [ ! -f "$results" ]; then
    echo "kubequirks gave no results; the step's log says why." >>"$GITHUB_STEP_SUMMARY"
    printf '%s\n' result=error "summary=no results" >>"$GITHUB_OUTPUT"
    return
  fi
  kubequirks report render --format github-annotations -- "$results"
  kubequirks report render --format github-summary -- "$results" >>"$GITHUB_STEP_SUMMARY"
  kubequirks report render --format github-outputs -- "$results" >>"$GITHUB_OUTPUT"
}

"step_$1"
