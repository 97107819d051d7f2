#!/usr/bin/env bats
# report.html in a browser, and summary.md.

load helpers
load results

# ask PAGE SCRIPT prints what the script's last expression gives, once the page has loaded.
ask() {
  local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --user-data-dir="$PWD/browser")
  ((EUID != 0)) || flags+=(--no-sandbox)
  {
    cat "$1"
    echo "<script>
      const all = selector => [...document.querySelectorAll(selector)];
      const shown = selector => all(selector).filter(each => each.checkVisibility());
      document.title = JSON.stringify(eval($(jq -n --arg script "$2" '$script')));
    </script>"
  } >"$1.asked.html"
  TMPDIR=$PWD chromium "${flags[@]}" --dump-dom "file://$PWD/$1.asked.html" 2>/dev/null |
    grep -oP '(?<=<title>).*?(?=</title>)'
}

mixed_run() {
  run ibconform run --sm "$OPENSM" --filter "$BROKEN_BY_OPENSM" --filter 'sm.info.by_*' \
    --filter mad.retry.1_times --out out "$@"
}

@test "the page leads with the verdict, explains a failure, filters the rules, and loads nothing" {
  mixed_run
  run ask out/report.html '
    const first = document.body.firstElementChild.innerText, text = shown(".group")[0].innerText;
    all("details").forEach(each => each.open = true);
    const counts = () => ["pass", "fail", "not_applicable"].map(v => shown("main b." + v).length);
    const before = counts(), crcs = shown(".rule").find(rule => rule.innerText.includes("transport.crcs"));
    const untested = shown("main b.untested").length > 0 && crcs.querySelector("b").innerText;
    for (const id of ["pass", "not_applicable", "watched", "untested"]) document.getElementById(id).click();
    [first, before, untested, counts(), shown(".topic summary").map(each => each.innerText.split(":")[0]), shown("svg").length,
     ["C14-38.1.1", "0x001c", "0x0700", "SMState", "--filter sm.transition"].map(part => text.includes(part)),
     shown("a").map(link => link.getAttribute("href")),
     performance.getEntriesByType("resource").length]'
  expect 0 '["Red: 1 failed.",[3,1,1],"watched",[0,1,0],["The subnet manager"],1,[true,true,true,true,true],["./captures/'"$BROKEN_BY_OPENSM"'.pcap"],0]'
}

@test "a crash fits a phone, and many results of one cause are folded" {
  run ibconform run --sm "$OPENSM" --filter sa.edges.ports_of_sl_to_vl --out out
  edit out/report.json '.tests |= [.[0] + {id: "sa.edges.copy_\(range(30))"}]'
  run ibconform merge out --out joined
  expect 1 "and 10 more"
  run ask joined/report.html '
    document.body.style.width = "320px";
    [document.body.scrollWidth <= document.body.clientWidth, shown(".group .test").length,
     shown("pre")[0].innerText.includes("osm_slvl_rec_rcv_process"),
     shown(".topic summary").some(each => /: [1-9] of \d+ rules judged/.test(each.innerText))]'
  expect 0 '[true,10,true,true]'
}

@test "text from a device stays text, in the page and in the summary" {
  mixed_run
  local attack='"><img src=x onerror=window.hit=1></svg><script>window.hit=1</script>[a](b) @all |'
  jq --arg attack "$attack" '.target = $attack | .facts = {($attack): $attack} |
    (.tests[] | select(.verdict == "fail")) |= (.message = $attack | .replay = $attack |
      .findings[0].differences[0].actual = $attack | .exchange[] |= (.from = $attack | .what = $attack))
    ' out/report.json >changed && mv changed out/report.json
  run ibconform merge out --out joined
  run ask joined/report.html '
    all("details").forEach(each => each.open = true);
    [window.hit === undefined, all("img").length, all("script").length,
     document.querySelector(".group").innerText.includes("onerror=window.hit")]'
  expect 0 '[true,0,1,true]'
  run grep -E '<(img|script)|\]\(|@' joined/summary.md joined/junit.xml --include '*.md'
  expect 1 ""
  [[ $(grep -F sm.transition joined/summary.md | tr -dc '|') == '|||||' ]]
}

@test "the summary tells what a patch has changed" {
  ibconform run --filter "$BROKEN_BY_OPENSM" --write-baseline b.json
  edit b.json '.target = "sm:opensm"'
  mixed_run --baseline b.json
  grep -F '**Red: 1 new.**' out/summary.md
  grep -E '^\| sm.transition.invalid.* \| new fail \| .*0x0700.* \| .*C14-38.1.1' out/summary.md
  mixed_run --write-baseline b.json
  mixed_run --baseline b.json
  grep -F '**Green. Nothing differs from the baseline.**' out/summary.md
  edit b.json '.known[].cause = "A status is misplaced"'
  run ibconform run --sm ibconform-sm --filter "$BROKEN_BY_OPENSM" --baseline b.json
  [[ $output == $'Red: 1 fixed.\n'*$'Fixed, by cause:\n  A status is misplaced (1 pass)\n'* ]]
}
