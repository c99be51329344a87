# What .ci/run and .ci/release share. Each defines a function step_NAME for each of its steps.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
cache=${XDG_CACHE_HOME:-$HOME/.cache}/grader-ci
export GRADER_NO_SKIPS=1
pytest_options=(-q -n auto --dist loadscope)
# The tests in tests/languages that only .ci/release has time for, as an expression for pytest's -k.
longest_language_tests="test_bundled or test_projects or one_mistake_costs_once or False"
longest_language_tests+=" or a_program_with_arguments or hidden_tests_stay or a_broken_lab or junit_4"
longest_language_tests+=" or is_reloaded or as_an_ide or own_classes or finds_fixes"
longest_language_tests+=" or each_mistake_costs_only or right_code_in_other_styles or values_cross_and"
# The same for tests/site.
longest_site_tests="twenty_kills or on_dask or outlast_a_restart or a_flood or tries_never"
longest_site_tests+=" or a_new_maximum or platforms_list or the_kit_and or a_starter_that or a_later_lab"
# The tests that need a compiler or a browser. What they test is the same under any Python.
with_tools=(tests/languages tests/desk tests/reports/test_reading_pages.py)

# need PROGRAM PACKAGE...: installs Debian's packages unless the program, or file, is there.
need() {
    if [ -f "$1" ] || command -v "$1" >/dev/null; then return; fi
    [ -n "${has_updated:-}" ] || apt-get update -qq
    has_updated=1
    DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "${@:2}" >/dev/null
}

need_tools() {
    need chromium chromium fonts-dejavu-core
    need javac default-jdk-headless
    need g++ gcc g++
    need make make
    need pgrep procps
    need caddy caddy
    need /usr/share/java/assertj-core.jar junit4 junit5 libassertj-core-java
}

# conda_env NAME PACKAGE...: installs conda-forge's packages in $cache/NAME.
conda_env() {
    [ -d "$cache/$1/conda-meta" ] || micromamba create -qy -p "$cache/$1" -c conda-forge "${@:2}"
}

# The tests' learning platform has a Python of its own, since it brings Django and much else.
need_platform() {
    export GRADER_TEST_PLATFORM=$cache/platform/bin/python
    [ -f "$cache/platform/complete" ] && return
    python3 -m venv "$cache/platform"
    "$GRADER_TEST_PLATFORM" -m pip install -q lti-consumer-xblock==11.4.4 lti1p3platform==0.1.8 edx-django-utils
    touch "$cache/platform/complete"
}

# pytest_on VERSION ARGUMENT...: with the lock's packages, but the oldest pytest on the oldest Python.
pytest_on() {
    local venv=.venv-$1
    conda_env "linux-$1" "python=$1"
    conda_env uv uv
    local uv=("$cache/uv/bin/uv" --quiet --native-tls)
    [ -d "$venv" ] || "${uv[@]}" venv --seed --python "$cache/linux-$1/bin/python3" "$venv"
    "${uv[@]}" pip install --python "$venv" --requirement requirements-dev.txt --editable .
    if [ "$1" = 3.10 ]; then
        "${uv[@]}" pip install --python "$venv" "pytest==$(grep -oP '"pytest>=\K[\d.]+' pyproject.toml)"
    fi
    # These Pythons lie where no ordinary user can run them.
    "$venv/bin/pytest" "${pytest_options[@]}" -k "not spawn and not as_an_ordinary_user" "${@:2}"
}

# run_steps [NAME...]: those, or else all of $steps. It ends with the time that each took.
run_steps() {
    local name began
    times=()
    for name in "$@"; do
        [[ " ${steps[*]} " == *" $name "* ]] || { echo "The steps are: ${steps[*]}" >&2; exit 2; }
    done
    trap 'printf "%s\n" "${times[@]}"; timed total 0' EXIT
    for name in "${@:-${steps[@]}}"; do
        echo "== $name"
        began=$SECONDS
        "step_${name//[-.]/_}"
        times+=("$(timed "$name" "$began")")
    done
}

timed() {
    printf '%-12s %3d:%02d\n' "$1" $(((SECONDS - $2) / 60)) $(((SECONDS - $2) % 60))
}
