# fl for zsh. In ~/.zshrc, after compinit: eval "$(fl init zsh)"

fl() {
	if [[ ${1-} == cd && ${2-} != (-h|--help) ]]; then
		local dir
		dir=$(command fl path "${@:2}") && builtin cd -- "$dir"
	else
		command fl "$@"
	fi
}

# The segment is swapped in and out of PROMPT, since PROMPT_SUBST would make the rest of the prompt code too.
_fl_prompt() {
	local last=$?
	PROMPT=${PROMPT#"${_fl_segment-}"}
	typeset -g _fl_segment=
	if [[ ${FL_SEGMENT-} != off ]]; then
		_fl_segment=$(command fl prompt --shell zsh 2>/dev/null)
		_fl_segment+=${_fl_segment:+ }
		PROMPT=$_fl_segment$PROMPT
	fi
	return $last
}
autoload -Uz add-zsh-hook
add-zsh-hook precmd _fl_prompt

_fl_pick() {
	local -a names=(${(f)"$(command fl _pick </dev/tty 2>/dev/tty)"})
	if (($#names)); then
		[[ -n $BUFFER ]] || LBUFFER='fl focus '
		LBUFFER+="${(j: :)${(@q)names}} "
	fi
	zle reset-prompt
}
if [[ -o interactive ]]; then
	zle -N _fl_pick
	bindkey -M emacs '\eg' _fl_pick
	bindkey -M viins '\eg' _fl_pick
fi
