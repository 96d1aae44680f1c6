# Builds an archive on each platform. For a tag, it also drafts a release that holds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, program: lustrate }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, program: lustrate }
          - { runner: macos-15, target: aarch64-apple-darwin, program: lustrate }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, program: lustrate.exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: ${{ matrix.program }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - name: Build
        # macOS has no static C library.
        env:
          RUSTFLAGS: ${{ runner.os != 'macOS' && '-C target-feature=+crt-static' || '' }}
        run: cargo build --locked --release --target "$TARGET"
      - name: Pack
        # The library is built once more, only to write the man pages.
        env:
          CARGO_PROFILE_DEV_OPT_LEVEL: 0
          CARGO_PROFILE_DEV_DEBUG: 0
        run: |
          set -- "target/$TARGET/release/$PROGRAM" --target "$TARGET"
          if [ "$RUNNER_OS" = Linux ]; then
            set -- "$@" --libc-notice /usr/share/doc/libc6/copyright --libc-notice /usr/share/common-licenses/LGPL-2.1
          fi
          python release/package.py "$@"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/dist/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./lustrate-*
