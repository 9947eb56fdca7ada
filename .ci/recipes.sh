# For scripts that run the manual's commands. Source it: it sets $checkout and makes $work.
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)
export PIP_QUIET=2 PIP_DISABLE_PIP_VERSION_CHECK=1
unset VIRTUAL_ENV PYTHONDONTWRITEBYTECODE

# The block of commands under a heading of a page.
recipe() {
  awk -v heading="## $2" '
    /^## / { under = $0 == heading }
    /^```/ { inside = under && $0 == "```sh"; next }
    inside { print; found = 1 }
    END { exit !found }' "$checkout/$1"
}

# Run it in this shell. A third argument is a sed script that fills in what is the reader's own.
follow() {
  local commands
  commands=$(recipe "$1" "$2" | sed "${3:-}")
  echo "$commands"
  eval "${commands// && /$'\n'}" # `set -e` would let the left of an && fail
}

enter_a_small_clone() {
  git clone --quiet "$checkout" "$work/clone"
  cd "$work/clone"
  cp "$checkout/tests/workflow/tiny.yaml" config/config.yaml
}

# A new virtual environment, with this version of Python.
activate_python() {
  local python=python$1
  if ! "$python" -c '' 2>/dev/null; then
    micromamba create --yes --quiet --prefix "$work/python" --channel conda-forge "python=$1"
    python=$work/python/bin/python
  fi
  "$python" -m venv "$work/venv"
  source "$work/venv/bin/activate"
}
