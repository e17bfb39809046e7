#!/usr/bin/env bash
# Installs a build into a temporary directory, and tests the installation.    installed.sh BUILD
set -euo pipefail
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
cmake --install "$1" --prefix "$temp_directory/original" >/dev/null
# The installation must be relocatable.
mv "$temp_directory/original" "$temp_directory/usr"
cd "$temp_directory"
PATH=$temp_directory/usr/bin:$PATH

exit_with_error() {
    echo "$1" >&2
    exit 1
}

[[ $(ldd usr/bin/partscope) == *lib/partscope/libstdc++* ]] ||
    exit_with_error "partscope does not load the bundled libstdc++"
desktop-file-validate usr/share/applications/*.desktop

# list_completions WORD... prints the completions of the last word.
list_completions() {
    COMP_WORDS=(partscope "$@")
    COMP_CWORD=$#
    _partscope partscope "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    echo "${COMPREPLY[*]}"
}
# shellcheck source=packaging/completion.bash
source usr/share/bash-completion/completions/partscope
[[ $(list_completions cl) == classify && $(list_completions train d) == detector &&
    $(list_completions demo m) == moths && $(list_completions convert a b --to y) == yolo &&
    $(list_completions train detector --se) == "--set --seed" &&
    $(list_completions train detector --set scan.rou) == scan.rounds= ]] || exit_with_error "unexpected completion"

man_page=$(sed 's/\\-/-/g' usr/share/man/man1/partscope.1)
for command in $(list_completions '') 'train classifier' 'train detector'; do
    # shellcheck disable=SC2086 # Some commands are two words.
    for word in $command $(list_completions $command --); do
        [[ $man_page == *"$word"* ]] || exit_with_error "the man page does not mention $word"
    done
done

cmake -S usr/share/doc/partscope/examples -B examples -G Ninja -DCMAKE_PREFIX_PATH="$temp_directory/usr" >/dev/null
cmake --build examples --target follow_training
examples/follow_training moths | grep 'Finished'
