# Gates each patch to a subnet manager. Keep ibconform's package and your baseline in ci/.
on: [push, pull_request]
jobs:
  conformance:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y ./ci/ibconform_*.deb
      - run: ./ci/build-my-sm
      - run: ibconform run --sm build/opensm --baseline ci/known.json --out results
      - if: always() && hashFiles('results/summary.md') != ''
        run: cat results/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: failure()
        uses: actions/upload-artifact@v4
        with: {name: results, path: results}
