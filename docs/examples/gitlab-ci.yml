# Gates each patch to a subnet manager, in four shards. Keep ibconform's package and your baseline
# in ci/. Your own job `build` leaves the SM as an artifact.
.ibconform:
  image: debian:12
  before_script:
    - apt-get update && apt-get install -y ./ci/ibconform_*.deb

shard:
  extends: .ibconform
  needs: [build]
  parallel: 4
  script:
    - ibconform run --sm build/opensm --shard $CI_NODE_INDEX/$CI_NODE_TOTAL --out part$CI_NODE_INDEX || test $? = 1
  artifacts: {paths: ["part[1-4]"]}

conformance:
  extends: .ibconform
  needs: [shard]
  script:
    - ibconform merge part[1-4] --baseline ci/known.json --out results
  artifacts:
    when: always
    paths: [results]
    reports: {junit: results/junit.xml}
