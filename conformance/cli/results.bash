# What the tests of reports and baselines share.
# shellcheck shell=bash

# edit FILE FILTER changes a JSON file in place.
edit() { jq "$2" "$1" >"$1.edited" && mv "$1.edited" "$1"; }

# These take the folder of a junit.xml, which must be there.
red_cases() { grep -cE '<(failure|error)[ >/]' "$1/junit.xml" || true; }
is_red() { (($(red_cases "$1") > 0)); }
is_green() { [[ $(red_cases "$1") == 0 ]]; }

has_no_report() { [[ -z $(find "$1" -type f -not -path '*/captures/*') ]]; }
