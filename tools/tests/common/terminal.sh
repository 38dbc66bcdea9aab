# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# A terminal in a guest that has tmux, and the host's C.utf8 and terminfo folders in /work.

# terminal WIDTH HEIGHT COMMAND...
terminal() {
	export LOCPATH=/work LC_ALL=C.UTF-8 TERMINFO=/work/terminfo
	[ -d /dev/pts ] || { mkdir /dev/pts && mount -t devpts devpts /dev/pts; }
	tmux -u new-session -d -x "$1" -y "$2" "$3"
}
