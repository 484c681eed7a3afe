# shellcheck shell=bash
# fl for bash. In ~/.bashrc: eval "$(fl init bash)"

fl() {
	if [[ ${1-} == cd && ${2-} != -h && ${2-} != --help ]]; then
		local dir
		dir=$(command fl path "${@:2}") && builtin cd -- "$dir" || return
	else
		command fl "$@"
	fi
}

# PS1 names a variable, so the segment is never read as code. It is put back if a theme rewrites PS1.
_fl_prompt() {
	local last=$?
	_fl_segment=
	if [[ ${FL_SEGMENT-} != off ]]; then
		_fl_segment=$(command fl prompt --shell bash 2>/dev/null) || :
		_fl_segment+=${_fl_segment:+ }
		# shellcheck disable=SC2016
		[[ ${PS1-} == *_fl_segment* ]] || PS1='${_fl_segment-}'${PS1-}
	fi
	return $last
}
if [[ ${PROMPT_COMMAND[*]-} != *_fl_prompt* ]]; then
	# shellcheck disable=SC2128,SC2178,SC2179 # it may be an array, and then its first command is added to
	PROMPT_COMMAND+=${PROMPT_COMMAND:+$'\n'}_fl_prompt
fi

_fl_pick() {
	local name words=
	while IFS= read -r name; do
		words+=$(printf '%q ' "$name")
	done < <(command fl _pick </dev/tty)
	[[ -z $words || -n $READLINE_LINE ]] || words="fl focus $words"
	READLINE_LINE=${READLINE_LINE:0:READLINE_POINT}$words${READLINE_LINE:READLINE_POINT}
	READLINE_POINT=$((READLINE_POINT + ${#words}))
}
if [[ $- == *i* ]]; then
	bind -m emacs -x '"\eg": _fl_pick'
	bind -m vi-insert -x '"\eg": _fl_pick'
fi
