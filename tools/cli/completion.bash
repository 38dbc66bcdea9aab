# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Bash completion for cpuclk. "cpuclk --complete WORD..." says what may follow those words.

_cpuclk_words() { mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur"); }

# Completes the last item of a list with commas.
_cpuclk_list() {
	local last=${cur##*,}

	mapfile -t COMPREPLY < <(compgen -P "${cur%"$last"}" -W "$1" -- "$last")
	__ltrim_colon_completions "$cur"
}

_cpuclk() {
	# shellcheck disable=SC2034 # _init_completion sets all of these
	local cur prev words cword split typed kind count candidates

	_init_completion -s -n : || return
	if [[ $cur != -* && ($cword == 1 || $prev == help) ]]; then
		_cpuclk_words "$("$1" --help 2>/dev/null | awk '/^Examples/ { exit } /^  [a-z]/ { print $1 }')"
		return
	fi
	typed=("${words[@]:1:cword-1}")
	[[ $split != true ]] || typed+=("$prev")
	{ read -r kind count && candidates=$(cat); } < <("$1" --complete "${typed[@]}" 2>/dev/null)

	case $kind:$cur:$candidates in
	command:*) _cpuclk_command $((cword - count)) ;;
	options-or-command:[!-:]*) _cpuclk_command "$cword" ;;
	options*) _cpuclk_words "$candidates $( ((cword > 1)) || echo --version)" ;;
	list:*) _cpuclk_list "$candidates" ;;
	*@files) _filedir ;;
	*@pids) _pids ;;
	*) _cpuclk_words "${candidates/@cpus/$(cat /sys/devices/system/cpu/present 2>/dev/null)}" ;;
	esac
}

# _cpuclk_command N: completes the command line that starts at word N. Bash's own list of
# words is also split at = and :, so find the place there.
_cpuclk_command() {
	local wanted at=0 joined=''

	printf -v wanted %s "${words[@]:0:$1}"
	while [[ $joined != "$wanted" ]] && ((at < COMP_CWORD)); do joined+=${COMP_WORDS[at++]}; done
	_command_offset "$at"
	return 0
}

complete -F _cpuclk cpuclk
