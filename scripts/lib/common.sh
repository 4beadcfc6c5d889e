# shellcheck shell=bash
# Shared by the scripts: strict mode, and the project's folders.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_dir=$(realpath -m "${BUILD_DIR:-$root/build}")
export PATH="$root/.venv/bin:$PATH"
# So that another checkout finds the same cached objects.
export CCACHE_BASEDIR=$root

say() { echo "${0##*/}: $*" >&2; }

die() {
    say "$@"
    exit 2
}

# The project's files, relative to its root. Ignored files are left out.
project_files() {
    local file
    git -C "$root" ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
        if [[ -f $root/$file ]]; then echo "$file"; fi
    done
}

# Versions of clang-format and clang-tidy that parse the code, newest first.
llvm_versions=(22 21 20 19)

installed_llvm_version() {
    local version
    for version in "${llvm_versions[@]}"; do
        if hash "clang-tidy-$version" "clang-format-$version" 2>/dev/null; then
            echo "$version"
            return
        fi
    done
    return 1
}

# build [TARGET...] configures $build_dir and builds the targets, or everything.
build() {
    cmake -S "$root" -B "$build_dir" -G Ninja ${CI:+-DGRAPHLENS_WERROR=ON}
    cmake --build "$build_dir" --parallel "$(nproc)" --target "${@:-all}"
}
