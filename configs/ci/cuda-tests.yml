# A GitHub Actions workflow for a runner with no GPU. Save it as .github/workflows/cuda-tests.yml,
# and set the repository variable KERNDOCK_REPOSITORY to the owner/name of your copy of Kerndock.
name: CUDA tests
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.KERNDOCK_REPOSITORY }}
          path: kerndock
      - name: Build Kerndock, and install a CUDA toolkit
        run: |
          kerndock/dev build
          echo "$PWD/kerndock/build/release/bin" >> "$GITHUB_PATH"
          echo "$PWD/kerndock/build/cuda/bin" >> "$GITHUB_PATH"
      - name: Build the project
        run: cmake -B build && cmake --build build
      - name: Test on the emulator
        run: kerndock exec --sanitize --report findings.json -- ctest --test-dir build --output-on-failure
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings
          path: findings.json
