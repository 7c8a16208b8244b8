#!/usr/bin/env bash
# Rebuilds src/sandbox/guest.wasm and records the hash of its sources. See docs/architecture.md for the tools.
#
#   guest/build.sh           build and snapshot
#   guest/build.sh clippy    only lint the guest
#
# It needs Binaryen's wasm-opt. With rustup's wasm32-wasip1 target, nothing more is needed:
# the build downloads the WASI SDK, or uses $WASI_SDK.
# Otherwise set GUEST_RUST to the prefix of a Rust that has rust-src, and install Debian's clang-19 and wasi-libc.
set -euo pipefail
cd "$(dirname "$0")"
target_dir="${CARGO_TARGET_DIR:-$PWD/../target}/guest"

if [ ! rquickjs-sys/quickjs/quickjs.c -nt quickjs.sed ] || [ src/additions.h -nt rquickjs-sys/quickjs/quickjs.c ]; then
  version=0.12.2
  (cd / && cargo info "rquickjs-sys@$version" >/dev/null)
  published=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"rquickjs-sys-$version")
  rm -rf rquickjs-sys
  cp -R "${published[0]}" rquickjs-sys
  sed -f quickjs.sed "${published[0]}/quickjs/quickjs.c" >rquickjs-sys/quickjs/quickjs.c
  touch rquickjs-sys/build.rs
fi

guest_cargo() (
  flags=(-Clink-arg=-zstack-size=8388608 -Clink-arg=--export=__wasm_call_ctors "-Ctarget-feature=+simd128"
    "--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}/registry/src=" "--remap-path-prefix=$PWD=guest")
  # The registry's folder name would otherwise end up in panic messages.
  for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/; do flags+=("--remap-path-prefix=$registry="); done
  export CFLAGS_wasm32_wasip1="-I$PWD/src -mbulk-memory -mnontrapping-fptoint -msimd128 -ffile-prefix-map=$target_dir=target"
  options=()
  if [ -n "${GUEST_RUST:-}" ]; then
    sysroot="--target=wasm32-wasi -isystem /usr/include/wasm32-wasi"
    export PATH="$GUEST_RUST/bin:$PATH" RUSTC_BOOTSTRAP=1 RQUICKJS_SYS_NO_WASI_SDK=1 LIBCLANG_PATH=/usr/lib/llvm-19/lib
    export CC_wasm32_wasip1=clang-19 AR_wasm32_wasip1=llvm-ar-19 CFLAGS_wasm32_wasip1="$sysroot $CFLAGS_wasm32_wasip1"
    export BINDGEN_EXTRA_CLANG_ARGS_wasm32_wasip1="$sysroot -fvisibility=default"
    flags+=(-Clink-self-contained=no -Clinker=wasm-ld-19 -Lnative=/usr/lib/wasm32-wasi "--remap-path-prefix=$GUEST_RUST=")
    options+=("-Zbuild-std=std,panic_abort")
  fi
  export CARGO_TARGET_WASM32_WASIP1_RUSTFLAGS="${flags[*]}"
  cargo "$1" --locked --release --target wasm32-wasip1 --target-dir "$target_dir" "${options[@]}" "${@:2}"
)

if [ "${1:-}" = clippy ]; then
  guest_cargo clippy -- -D warnings
  # Our C is a part of quickjs.c, whose own lines are not ours to lint.
  clang-tidy-19 --quiet --warnings-as-errors='*' --header-filter=additions.h --line-filter='[{"name":"additions.h"}]' \
    --checks='-*,bugprone-*,-bugprone-easily-swappable-parameters,-bugprone-narrowing-conversions,-bugprone-casting-through-void' \
    rquickjs-sys/quickjs/quickjs.c -- --target=wasm32-wasi -isystem /usr/include/wasm32-wasi -DEMSCRIPTEN -Isrc -w
  exit
fi

guest_cargo build
built="$target_dir/wasm32-wasip1/release/errand_guest.wasm"
# Each call checks the stack and the host's tick, so more inlining pays than natively.
"${GUEST_RUST:+$GUEST_RUST/bin/}wasm-opt" -O3 --inline-functions-with-loops \
  --always-inline-max-function-size 60 --flexible-inline-max-function-size 120 \
  --enable-{simd,bulk-memory,nontrapping-float-to-int,sign-ext,mutable-globals,reference-types,multivalue} \
  "$built" -o "$built.opt"
cargo run --manifest-path ../Cargo.toml --example snapshot -- "$built.opt" js ../src/sandbox/guest.wasm

# tests/it/guest.rs checks these hashes, and that no source is missing from the list.
find Cargo.toml Cargo.lock build.sh quickjs.sed snapshot.rs src ../src/sandbox/event_kind.rs js program/Cargo.toml program/src -type f ! -name tests.rs |
  LC_ALL=C sort | xargs shasum -a 256 >sources.sha256
