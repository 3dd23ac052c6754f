#!/bin/sh
# Starts the browser with more features off. It heeds only one such list, and Playwright brings its own.
# These draw the address bar's suggestions in hidden pages, which cost more than most pages of an app.
unused=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup
for word do
    shift
    case $word in
        --disable-features=*) word=$word,$unused ;;
    esac
    set -- "$@" "$word"
done
exec "$WITNESS_BROWSER" "$@"
