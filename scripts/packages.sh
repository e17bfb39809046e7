# shellcheck shell=bash
# shellcheck disable=SC2034 # The lists are for the scripts that source this.
# The Debian packages that Partscope needs beside GCC 16 and CMake 4.4, and the steps that the other scripts share.

build_packages=(
    binutils libc6-dev ninja-build
    qt6-base-dev qt6-svg-dev qt6-qpa-plugins qt6-image-formats-plugins libqcustomplot-dev
    libopencv-dev libeigen3-dev libsvm-dev libvlfeat-dev libhwy-dev liblbfgs-dev libdnnl-dev libssl-dev
    libcli11-dev libcereal-dev libpugixml-dev libyaml-cpp-dev libcsv-dev libexif-dev libtiff-dev
    fonts-dejavu-core fonts-inter
)
test_packages=(desktop-file-utils locales)
sanitizer_packages=(clang-22 libclang-rt-22-dev llvm-22)
lint_packages=(clang-format-22 clang-tidy-22 flake8 jq shellcheck)

install_missing() {
    local missing=() package
    for package in "$@"; do
        if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0

    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing missing packages with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2 </dev/null
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# build PRESET TARGET... Messages go to standard error, which leaves standard output to the program.
build() (
    cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
    install_missing "${build_packages[@]}"
    cmake --preset "$1" --log-level=WARNING >&2
    cmake --build --preset "$1" --parallel "$(nproc)" --target "${@:2}" >&2
)
