# ---- From here on, every such script is the same. ----

export LC_ALL=C # lengths are in bytes
shopt -u patsub_replacement 2>/dev/null
id=kq$RANDOM$RANDOM$$
ns=kubequirks-$id
judged=0 differing=0 unknown=0

say() {
  local line=${*//[[:cntrl:]]/ }
  line=${line:0:400}
  printf '%s\n' "${line//'##['/## [}"
}

give_up() {
  say "Could not find out: $*" >&2
  exit 3
}

# ---- Requests

connect() {
  local line
  # The proxy outlasts Ctrl-C, for the clean-up, but never this script.
  exec 3< <(trap '' INT HUP; exec kubectl --context="$context" proxy --address=127.0.0.1 --port=0 4>&-)
  proxy=$!
  exec 4> >(trap '' INT HUP TERM; read -r; kill "$proxy" 2>/dev/null)
  read -r line <&3 && port=${line##*:}
}

# http METHOD PATH [TYPE BODY] sets code, warnings and body.
http() {
  local line quoted='"(.*)"' data=${4-}
  code='' warnings=() body='' parsed='' printed=''
  {
    printf '%s %s HTTP/1.0\r\nHost: localhost\r\nUser-Agent: kubequirks\r\nAccept: application/json, */*\r\n' "$1" "${2// /%20}"
    [[ ${3-} ]] && printf 'Content-Type: %s\r\n' "$3"
    printf 'Content-Length: %d\r\n\r\n%s' "${#data}" "$data" 2>/dev/null
    read -r _ code _
    while read -r line && [[ $line != $'\r' ]]; do
      [[ $line == Warning:* && $line =~ $quoted ]] && unquote "${BASH_REMATCH[0]}" && warnings+=("$text")
    done
    IFS= read -r -d '' body
  } <>"/dev/tcp/127.0.0.1/$port" >&0
  [[ $code ]]
}

# send METHOD PATH [TYPE BODY] fills in the variables, sends, and notes what was created.
send() {
  local path
  [[ $interrupted ]] && give_up interrupted
  fill "$2" && path=$text
  fill "${4-}"
  http "$1" "$path" "${3-}" "$text" || give_up "no answer to $1 $path"
  request="$1 $path"
  [[ $code == 201 && $path != *dryRun=* ]] && note "$1" "${path%%\?*}"
}

# kubectl_apply PATH [FLAG] BODY is a client-side apply. Its log gives the status code.
kubectl_apply() {
  local path line output status='(GET|POST|PATCH).*[ "]([1-5][0-9][0-9]) [A-Z].*milliseconds'
  [[ $interrupted ]] && give_up interrupted
  fill "$1" && path=$text
  fill "${!#}"
  output=$(trap '' INT HUP; kubectl --context="$context" apply --namespace="$(namespace_of "$path")" \
    --validate=false -v=6 -o json "${@:2:$#-2}" -f - <<<"$text" 2>&1)
  code='' warnings=() body='' parsed='' printed=1 request="kubectl apply $path"
  while IFS= read -r line; do
    case $line in
    [IWE][0-9][0-9][0-9][0-9]\ *) [[ $line =~ $status ]] && code=${BASH_REMATCH[2]} ;;
    'Warning: resource '*' is missing the '*) ;; # kubectl's own
    'Warning: '*) warnings+=("${line#Warning: }") ;;
    *) body+=$line$'\n' ;;
    esac
  done <<<"$output"
  [[ $code ]] || give_up "kubectl apply: $body"
  [[ $code == 201 && $# == 2 ]] && note PATCH "$path"
}

namespace_of() { [[ $1 =~ /namespaces/([^/]+)/ ]] && echo "${BASH_REMATCH[1]}"; }

# await PATH REGEX reads until the answer matches.
await() {
  local deadline=$((SECONDS + 120))
  until send GET "$1"; [[ $body =~ $2 ]]; do
    ((SECONDS < deadline)) || give_up "$request is not ready"
    sleep 0.2
  done
}

# await_crd NAME VERSION... waits until a new CRD is served, or is denied its names.
await_crd() {
  local version established='"Established","status":"True"'
  [[ $code == 201 ]] || return 1
  await "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/$1" "$established"'|"NamesAccepted","status":"False"'
  [[ $body =~ $established ]] || return 1
  fill "${1%%.*}"
  local listed='"name":"'$text'"'
  for version in "${@:2}"; do await "/apis/${1#*.}/$version" "$listed"; done
}

# Where controllers run, a namespace admits no pod until it has its service account.
await_namespace() {
  [[ $code == 201 ]] && controllers_run && text_at metadata.name &&
    await "/api/v1/namespaces/$text/serviceaccounts/default" '"kind":"ServiceAccount"'
}

make_namespace() {
  set_up
  send POST /api/v1/namespaces application/json '{"metadata": {"name": "${ns}"}}'
  want code 201
  judge
  await_namespace
}

controllers_run() { [[ $live ]]; }

# rank 1.25.3 sets rank; its second argument stands in for a missing patch number.
rank() { [[ $1 =~ 1\.([0-9]+)(\.([0-9]+))? ]] && rank=$((BASH_REMATCH[1] * 10000 + ${BASH_REMATCH[3]:-$2})); }
since() { rank "$1" 0 && ((server >= rank)); }
up_to() { rank "$1" 9999 && ((server <= rank)); }

# ---- JSON and variables

# parse lists each value of the body in paths, values and sizes.
parse() {
  local json=$body parts part quoted='' i char value='' path='' size=0 depth=0 opener inside parent count
  parsed=1 paths=() values=() sizes=()
  [[ $json == [{[]* ]] || return 1
  json=${json//\\\\/$'\2'} json=${json//\\\"/$'\3'}
  json=${json//\\u003c/<} json=${json//\\u003e/>} json=${json//\\u0026/&}
  IFS='"' read -r -d '' -a parts <<<"$json"
  for part in "${parts[@]}"; do
    if [[ $quoted ]]; then
      part=${part//$'\3'/\\\"}
      value=\"${part//$'\2'/\\\\}\" quoted=''
      continue
    fi
    quoted=1
    for ((i = 0; i < ${#part}; i++)); do
      char=${part:i:1}
      case $char in
      '{' | '[')
        ((depth++))
        opener[depth]=$char inside[depth]='' parent[depth]=$path count[depth]=0 path+='[0]'
        ;;
      :)
        inside[depth]+=$value:
        path=${parent[depth]}.${value:1:${#value}-2}
        [[ ${value:1:${#value}-2} == *[].[\"\'\ ]* ]] && path=${parent[depth]}[$value]
        value=''
        ;;
      , | '}' | ']')
        if [[ $value ]]; then
          paths+=("${path#.}") values+=("$value") sizes+=("$size") inside[depth]+=$value
          ((count[depth]++))
        fi
        if [[ $char == , ]]; then
          inside[depth]+=, value='' size=0 path=${parent[depth]}[${count[depth]}]
        else
          value=${opener[depth]}${inside[depth]}$char size=${count[depth]} path=${parent[depth]}
          ((--depth)) || return 0
        fi
        ;;
      [![:space:]]) value+=$char ;;
      esac
    done
  done
}

# at PATH sets value, as JSON, and size. It fails if there is none.
at() {
  local i
  [[ $parsed ]] || parse
  for i in "${!paths[@]}"; do
    [[ ${paths[i]} == "$1" ]] && value=${values[i]} size=${sizes[i]} && return 0
  done
  value='' size=0 text=''
  return 1
}

text_at() { at "$1" && unquote "$value"; }

# unquote JSON sets text.
unquote() {
  text=$1
  [[ $text == \"*\" ]] || return 0
  text=${text:1:${#text}-2}
  printf -v text %b "${text//\\\"/\"}"
}

save() { fill "$2" && at "$text" && saved_names+=("$1") saved_values+=("$value"); }

# fill TEMPLATE sets text, with ${ns}, ${id}, ${repeat a 300} and saved values filled in. Nothing is evaluated.
fill() {
  local rest=$1 before name word times i found
  text=''
  while [[ $rest == *'${'* ]]; do
    before=${rest%%'${'*}
    rest=${rest:${#before}+2}
    if [[ $before == *'$' ]]; then
      text+=$before'{'
      continue
    fi
    read -r name word times <<<"${rest%%\}*}"
    rest=${rest#*\}} found=''
    case $name in
    id) found=$id ;;
    ns) found=$ns ;;
    repeat) for ((i = 10#$times; i > 0; i /= 2)); do ((i % 2)) && found+=$word; word+=$word; done ;;
    *)
      for i in "${!saved_names[@]}"; do [[ ${saved_names[i]} == "${word:-$name}" ]] && found=${saved_values[i]}; done
      [[ $found ]] || give_up "nothing was saved as ${word:-$name}"
      [[ ! $word && $found == \"* ]] && found=${found:1:${#found}-2}
      ;;
    esac
    text+=$before$found
  done
  text+=$rest
}

# ---- Judging

step() { title=$1 wrong=() remarks=() paired=' '; }
set_up() { step ''; }
unchecked() { remarks+=("not checked here: $1"); }

unrecorded() {
  [[ $title ]] && ((++unknown)) && remarks+=("no answer is recorded for $version")
}

retrying_for() {
  if [[ ! $retry_until ]]; then
    retry_until=$((SECONDS + $1))
  elif ((${#wrong[@]} && SECONDS <= retry_until)); then
    step "$title"
    sleep 0.2
  else
    retry_until='' paired=' '
    return 1
  fi
}

message() { if [[ $printed ]] || ! text_at message; then text=$body; fi; }

# want WHAT ARGUMENT... checks the last answer.
want() {
  local what=$1 arg args=() i
  for arg in "${@:2}"; do fill "$arg" && args+=("$text"); done
  set -- "${args[@]}"
  # kubectl apply prints a refusal's words, and not its structure.
  [[ $printed && ($what == reason || $what == causes) ]] && return 0
  case $what in
  code) text=$code && [[ $code == "$1" || ${code:0:1}xx == "$1" ]] ;;
  reason) text_at reason && [[ $text == "$1" ]] ;;
  message) message && [[ $text == *"$1"* ]] ;;
  causes) at details.causes; text=$size && [[ $size == "$1" ]] ;;
  cause) has_cause "$@" || ! message ;;
  warnings) text="${#warnings[@]} ${warnings[*]}" && [[ ${#warnings[@]} == "$1" ]] ;;
  warning) has_warning "$1" || ! text=${warnings[*]} ;;
  field) at "$1" && text=$value && [[ $value == "$2" ]] ;;
  size) at "$1" && text=$value && [[ $size == "$2" ]] ;;
  differs) at "$1" && text=$value && [[ $value != "$2" ]] ;;
  present) at "$1" ;;
  absent) ! { at "$1" && text=$value; } ;;
  esac || wrong+=("wanted $what $*, got ${text:-nothing}")
}

# has_cause FIELD TYPE [MESSAGE] pairs with a cause that is still free.
has_cause() {
  local i cause
  [[ $printed ]] && { [[ $body == *"$1"*"${3-}"* ]]; return; }
  for ((i = 0; ; i++)); do
    cause=details.causes[$i]
    at "$cause" || return 1
    [[ $paired == *" c$i "* ]] && continue
    text_at "$cause.field"; [[ ${1:-$text} == "$text" ]] || continue
    text_at "$cause.reason"; [[ ${2:-$text} == "$text" ]] || continue
    text_at "$cause.message"; [[ $text == *"${3-}"* ]] && paired+="c$i " && return 0
  done
}

has_warning() {
  local i
  for i in "${!warnings[@]}"; do
    [[ $paired != *" w$i "* && ${warnings[i]} == *"$1"* ]] && paired+="w$i " && return 0
  done
  return 1
}

judge() {
  local line verdict='ok     '
  text=''
  [[ $code == 2* ]] || message
  if [[ ! $title ]]; then
    ((${#wrong[@]})) && give_up "set-up failed at $request: ${wrong[0]} $text"
    return
  fi
  ((++judged))
  [[ ${remarks[*]} == 'no answer'* ]] && verdict=unknown
  ((${#wrong[@]})) && ((++differing)) && verdict=DIFFERS
  say "$verdict $title"
  for line in "$code${text:+ $text}" "${warnings[@]/#/warning: }" "${wrong[@]}" "${remarks[@]}"; do say "        > $line"; done
}

# ---- Cleaning up

note() {
  local path=$2
  [[ $1 == POST ]] && text_at metadata.name && path+=/${text//%/%25}
  text_at metadata.uid && made+=("$path") made_uids+=("$text")
}

# remove PATH UID deletes one object, unless another has taken its name.
remove() {
  local options='{"preconditions":{"uid":"'$2'"},"propagationPolicy":"Background"}' keep='' deadline=$((SECONDS + 30))
  local namespace='^/api/v1/namespaces/([^/]+)$'
  # These two finalizers are what removes the contents.
  [[ $1 == */customresourcedefinitions/* ]] && keep='"customresourcecleanup.apiextensions.k8s.io"'
  [[ $1 =~ $namespace ]] && http PUT "$1/finalize" application/json \
    '{"metadata":{"name":"'"${BASH_REMATCH[1]}"'","uid":"'"$2"'"},"spec":{"finalizers":['"${live:+\"kubernetes\"}"']}}'
  while http DELETE "$1" application/json "$options" && [[ $code != 404 && $code != 409 ]]; do
    [[ $code == 2* && $body == '{"kind":"Status"'* ]] && return 0
    if at metadata.finalizers && [[ $value != "[$keep]" ]]; then
      http PATCH "$1" application/merge-patch+json '{"metadata":{"uid":"'"$2"'","finalizers":['"$keep"']}}'
    fi
    [[ $code == 2* && $live && $1 =~ $namespace ]] && return 0 # its controller does the rest
    [[ $code != 401 && $code != 403 ]] && ((SECONDS < deadline)) || return 1
    sleep 0.1
  done
  [[ $code ]]
}

# In an exit trap a bare return gives the script's exit code, so all that this calls name their own.
clean_up() {
  local i
  ((${#made[@]})) || return 1
  http GET /version 2>/dev/null || connect
  for ((i = ${#made[@]} - 1; i >= 0; i--)); do
    remove "${made[i]}" "${made_uids[i]}" || say "Left behind: ${made[i]}" >&2
  done
}

made=() made_uids=() saved_names=() saved_values=() interrupted='' retry_until='' live=''
trap clean_up EXIT
trap 'interrupted=1' INT TERM HUP # a request is seen through, or its object would not be noted
trap '' PIPE

command -v kubectl >/dev/null || give_up 'kubectl is not on the PATH'
context=$(kubectl config current-context 2>/dev/null)
connect || give_up 'kubectl proxy did not start'
send GET /version
text_at gitVersion && version=$text && rank "$version" 0 || give_up "the cluster of the context \"$context\" does not answer: $code $body"
server=$rank
send GET /api/v1/namespaces/default/serviceaccounts/default
[[ $code == 404 ]] || live=1
say "Using the context \"$context\", Kubernetes $version, namespace $ns"

steps

if ((differing)); then
  say "Not reproduced on $version: $differing of $judged steps were answered otherwise."
  exit 1
fi
((judged && !unknown)) || give_up "not every answer is recorded for $version"
say "Reproduced on $version."
