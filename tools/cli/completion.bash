# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Bash completion for cpuclk. Commands and options come from its own help.

_cpuclk_words() { mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur"); }

# Completes the last item of a list with commas.
_cpuclk_list() {
	local last=${cur##*,}

	mapfile -t COMPREPLY < <(compgen -P "${cur%"$last"}" -W "$1" -- "$last")
	__ltrim_colon_completions "$cur"
}

_cpuclk() {
	# shellcheck disable=SC2034 # _init_completion sets all of these
	local cur prev words cword split command=stat i

	_init_completion -s -n : || return
	if [[ $cur != -* && ($cword == 1 || $prev == help) ]]; then
		_cpuclk_words "$("$1" --help 2>/dev/null | awk '/^Examples/ { exit } /^  [a-z]/ { print $1 }')"
		return
	fi
	[[ ${words[1]} == -* ]] || command=${words[1],,}

	# What follows the options of run or turbostat, or stat's "--", is a command line of its own.
	for ((i = 1; i < cword; i++)); do
		case $command:${words[i]} in
		run:-[rwepo] | run:--repeat | run:--warmup | run:--method | run:--event | run:--pid | run:--output) ((i++)) ;;
		turbostat:-[aceHinNosT] | turbostat:--*_iterations | turbostat:--interval) ((i++)) ;;
		turbostat:--cpu | turbostat:--enable | turbostat:--hide | turbostat:--out | turbostat:--show) ((i++)) ;;
		run:-- | stat:-- | turbostat:--) _cpuclk_command $((i + 1)) && return ;;
		run:[!-]* | turbostat:[!-]*) ((i > 1)) && _cpuclk_command $i && return ;;
		esac
	done

	case $command:$prev in
	compare:-[rmMwn] | compare:--*runs | compare:--warmup | compare:--command-name) ;;
	compare:-S | compare:--shell) _cpuclk_words 'sh bash none' ;;
	*:-i | *:--interval) _cpuclk_words '0.1 0.5 1 2 5 10' ;;
	*:-n | *:--*[_-]iterations | turbostat:-N | run:-[rw] | run:--repeat | run:--warmup) ;;
	*stat:-c | *stat:--cpu) _cpuclk_words "core package $(</sys/devices/system/cpu/present)" ;;
	measure:-t | measure:--time) _cpuclk_words '0.15 1 10' ;;
	top:-c | top:--cpu | measure:-c | measure:--cpu | why:-c | why:--cpu)
		_cpuclk_words "$(</sys/devices/system/cpu/present)"
		;;
	stat:-s | stat:--show)
		_cpuclk_list 'Package Core CPU Avg_MHz Busy% Bzy_MHz TSC_MHz State Resets Est% Note Seconds Time all'
		;;
	turbostat:-[seH] | turbostat:--show | turbostat:--enable | turbostat:--hide)
		_cpuclk_list "$("$1" turbostat --list 2>/dev/null | tr , ' ') all topology frequency"
		;;
	*:--method) _cpuclk_words 'auto module perf timed' ;;
	*:-g | *:--group) _cpuclk_words 'cpu core die package node type' ;;
	top:--by) _cpuclk_words 'process cgroup' ;;
	top:-s | top:--sort) _cpuclk_words 'name mhz busy cycles' ;;
	*:-o | *:--output | *:--out) _filedir ;;
	run:-p | run:--pid) _pids ;;
	run:-e | run:--event) _cpuclk_list "$("$1" events --names 2>/dev/null)" ;;
	*)
		if [[ $command =~ ^(run|turbostat)$ && -n $cur && $cur != -* ]]; then
			_cpuclk_command "$cword"
			return
		fi
		_cpuclk_words "$( ((cword > 1)) || echo --version
			"$1" "$command" --help 2>/dev/null | sed -nE 's/^ +(-., )?(--[A-Za-z_-]+).*/\2/p')"
		;;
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
