# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # common.sh and life set the variables
# A fresh Debian 12 in $root: making it, running commands in it, and booting it on the model.

# Debian as an installer leaves it, less the drivers that the model has no use for.
bootstrap() {
	local folder options=(--dpkgopt=force-unsafe-io)

	rm -f "$cache"/bookworm-*.tar
	for folder in drivers fs net sound; do options+=("--dpkgopt=path-exclude=*/lib/modules/*/kernel/$folder/*"); done
	mmdebstrap --mode=unshare --variant=apt "${options[@]}" \
		--include=systemd-sysv,kmod,tiny-initramfs,linux-image-amd64 bookworm "$1.tmp.tar" \
		"deb $(mirror bookworm) bookworm main" "deb $(mirror bookworm-security) bookworm-security main"
	mv "$1.tmp.tar" "$1"
}

make_root() {
	local archive

	archive=$cache/bookworm-$(date +%Y%m).tar
	(
		lock bookworm
		[[ -e $archive ]] || bootstrap "$archive"
	)
	mkdir "$root"
	tar -C "$root" -xf "$archive" --exclude='./dev/*'
	chmod 755 "$root/root"
	echo 'APT { Get::Assume-Yes true; Install-Recommends false; };' >"$root/etc/apt/apt.conf.d/unattended"
	inside apt-get -qq update
}

inside() {
	bwrap --bind "$root" / --dev /dev --ro-bind /proc /proc --ro-bind /etc/hosts /etc/hosts \
		--ro-bind /etc/resolv.conf /etc/resolv.conf --chdir /root --setenv HOME /root --setenv LC_ALL C \
		--setenv PATH /usr/local/bin:/usr/sbin:/usr/bin --setenv DEBIAN_FRONTEND noninteractive \
		--unsetenv TMPDIR --unsetenv MAKEFLAGS --unsetenv MAKELEVEL "$@"
}

apt_get() { inside apt-get -q "$@"; }

# as_written FOLDER COMMANDS: the manual's lines, as if the user nobody had typed them.
as_written() {
	inside sh -ec "sudo() { SUDO_UID=65534 SUDO_GID=65534 \"\$@\"; }; cd $1; $2"
}

# release SERIES: the name of the root's newest kernel of that series, such as 6.1.
release() { basename "$(printf '%s\n' "$root/lib/modules/$1".* | sort -V | tail -n 1)"; }

# boot SERIES SCRIPT ARGUMENT...: starts the root's systemd on its own kernel, and runs SCRIPT.
# What lies in $SCRATCH/work is in the guest's /work.
boot() {
	local guest=$SCRATCH/guest file files=()

	rm -rf "$guest"
	mkdir -p "$guest/modules" "$SCRATCH/work"
	ln -s "$root/boot/vmlinuz-$(release "$1")" "$guest/vmlinuz"
	# Nothing is compiled in there, but DKMS looks for the headers' folder.
	tar -C "$root" -cf "$guest/root.tar" --exclude=./{boot,root,usr/{include,src/*/{arch,include},lib/gcc}}/'*' \
		--exclude=./{usr/share/{doc,locale,man,perl},var/{cache,lib/apt}}/'*' .
	echo "${*:2}" >"$SCRATCH/work/check"
	for file in "$guest/root.tar" "$SCRATCH"/work/* "$here"/{"$2",operator.sh} "$top"/{tools/tests/common/assert.sh,build/guest/work} \
		"$top/docs/install.md"; do
		files+=(-f "$file")
	done
	"$vm/run" -k "$guest" -i -m 2048 -t 1800 -o core_khz=3900000:1700000 -a rdinit=/script \
		-a systemd.getty_auto=no "${files[@]}" "$here/switch-root"
}
