#!/bin/sh
# The image's `scanfold`: runs the program as an ordinary user, and changes no file's owner.
# The health check and `docker exec` come through here too, so they act as the daemon's user.
set -eu

refuse() {
    echo "$1" >&2
    exit 2
}

check_id() {
    case $2 in
        0* | *[!0-9]*) refuse "$1 is '$2'. It has to be a number above 0, as \`id\` prints it." ;;
    esac
}

case ${UMASK:=007} in
    0[0-7][0-7] | 00[0-7][0-7]) umask "$UMASK" ;;
    *) refuse "UMASK is '$UMASK'. It has to be three octal digits that begin with 0, such as 007." ;;
esac

set -- /opt/scanfold/bin/scanfold "$@"

# The first process inherits whatever the command in after_delivery leaves running.
if [ $$ = 1 ]; then
    set -- tini -- "$@"
fi

if [ "$(id -u)" != 0 ]; then
    exec "$@"
fi

check_id PUID "${PUID:=1000}"
check_id PGID "${PGID:=1000}"

# Those from --group-add stay, and root's own goes.
groups=$PGID
for group in $(id -G); do
    if [ "$group" != 0 ]; then
        groups=$groups,$group
    fi
done

# A lease tells whether smbd still has a file open. It takes --cap-add LEASE.
kept=-all
if setpriv --inh-caps +lease --ambient-caps +lease true 2> /dev/null; then
    kept=-all,+lease
fi

exec setpriv --reuid "$PUID" --regid "$PGID" --groups "$groups" \
    --inh-caps "$kept" --ambient-caps "$kept" --no-new-privs "$@"
